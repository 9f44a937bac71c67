"""Running every check, for `review`, `doctor` and the dashboard alike. Nothing here changes a memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from mematrix.features.caller import Caller
from mematrix.features.review import ageing, misplaced, values
from mematrix.features.review.concerns import Concern, key_of, store_of
from mematrix.features.review.pairs import Pairs, is_note
from mematrix.features.review.titles import CHECKS
from mematrix.ledger.view import View
from mematrix.model.place import ProjectLabel
from mematrix.project import known
from mematrix.search.meaning import ALLOWANCE, Meaning
from mematrix.store.disk import dismissed
from mematrix.store.index import reviewing

MOST = 200  # concerns of one check
_LATEST_NOTES = 1000
_COMPARED_WHEN_QUICK = 2000  # new memories that a caller who is not `thorough` compares


@dataclass(frozen=True, slots=True)
class Concerns:
    found: list[Concern]  # the most harmful first
    cut_short: list[str]  # the checks that have more than MOST
    uncompared: int  # memories that are not compared with the others yet
    by_meaning: bool


def find(caller: Caller, view: View, *, thorough: bool = False) -> Concerns:
    """What needs a decision, less what was dismissed. Only if `thorough` does it take as long as new memories need."""
    checks = Checks(caller, view, thorough=thorough)
    settled = {index.store: dismissed.keys(index.store) for index in view.indexes}
    found: list[Concern] = []
    cut_short, seen = [], set()
    for check in CHECKS:
        asked = (one for one in checks.run(check) if one.key not in settled[store_of(view, one.records)])
        some = list(islice((one for one in asked if one.key not in seen), MOST + 1))
        found += some[:MOST]
        # A memory that is asked about for a better reason is not also asked about for fading.
        seen |= {key_of(asked_as, one.records) for one in some for asked_as in (check, "fading")}
        if len(some) > MOST:
            cut_short.append(check)
    return Concerns(found, cut_short, checks.pairs.uncompared, checks.meaning.is_on)


class Checks:
    """Loads the memories that the checks look at. Those with a secret are left to `doctor`, which never shows one."""

    def __init__(self, caller: Caller, view: View, *, thorough: bool) -> None:
        self._caller, self._view = caller, view
        self._root = caller.project.root if caller.project else ""
        self.meaning = Meaning(view, caller.warn, 1 << 60 if thorough else 2 * ALLOWANCE)
        self._notes = reviewing.notes(view.user)
        numbers = [*reviewing.all_but_notes(view.queries.bases()), *(row[0] for row in self._notes[:_LATEST_NOTES])]
        records = {number: record for number, record in view.by_numbers(numbers).items() if not record.secret}
        self._records = list(records.values())
        self.pairs = Pairs(view, self._root, records, self.meaning, None if thorough else _COMPARED_WHEN_QUICK)

    def run(self, check: str) -> Iterator[Concern]:
        view, records = self._view, self._records
        match check:
            case "lost":
                return ageing.lost(view)
            case "contradiction":
                return chain(values.two_values(view), self.pairs.concerns(check))
            case "quiet":
                return ageing.quiet(view, records)
            case "stale":
                return ageing.stale(view, (record for record in records if not is_note(record)))
            case "fading":
                return ageing.fading(self._caller, view, (record for record in records if not is_note(record)))
            case "lasting":
                return misplaced.lasting(records, self.meaning)
            case "passing":
                return misplaced.passing(view, records, self.meaning)
            case "recalled":
                often = [n for n, *ids in self._notes if view.tallies.personal.tally(*ids)[0] >= misplaced.OFTEN]
                return misplaced.recalled(view, (note for note in view.by_numbers(often).values() if not note.secret))
            case "one-project":
                return misplaced.one_project(view, records, self._project_labels(), self._root)
            case "left-source":
                return ageing.left_source(self._caller, view)
        return self.pairs.concerns(check)

    def _project_labels(self) -> list[ProjectLabel]:
        """Of two projects with one name, the later in this list is taken to be meant."""
        labels = sorted({record.project for record in self._records if record.project})
        labels += (label for _, label, _ in known.noted(self._caller.store))
        if self._root:
            labels.append(self._view.here.label())
        return labels
