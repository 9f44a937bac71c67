"""Running every check, for `review`, `doctor` and the dashboard alike. Nothing here changes a memory."""

from dataclasses import dataclass
from itertools import chain, islice

from mematrix.features.caller import Caller
from mematrix.features.review import ageing, misplaced, values
from mematrix.features.review.concerns import Concern, key_of, store_of
from mematrix.features.review.pairs import Pairs, is_note
from mematrix.features.review.titles import CHECKS
from mematrix.ledger.view import View
from mematrix.model.record import Record
from mematrix.search.meaning import ALLOWANCE, Meaning
from mematrix.store.disk import dismissed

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
    meaning = Meaning(view, caller.warn, 1 << 60 if thorough else 2 * ALLOWANCE)
    notes = view.queries.notes()
    numbered = _load(view, [*view.queries.all_but_notes(), *(row[0] for row in notes[:_LATEST_NOTES])])
    often = _load(view, [n for n, *ids in notes if view.tallies.personal.tally(*ids)[0] >= misplaced.OFTEN])
    records = list(numbered.values())
    lasting = [record for record in records if not is_note(record)]
    root = caller.project.root if caller.project else ""
    pairs = Pairs(view, root, numbered, meaning, None if thorough else _COMPARED_WHEN_QUICK)
    checks = {
        "lost": ageing.lost(view),
        "contradiction": chain(values.two_values(view), pairs.concerns("contradiction")),
        "stale": ageing.stale(view, lasting),
        "quiet": ageing.quiet(view, records),
        "superseded": pairs.concerns("superseded"),
        "passing": misplaced.passing(view, records, meaning),
        "one-project": misplaced.one_project(view, records, root),
        "left-source": ageing.left_source(caller, view),
        "lasting": misplaced.lasting(records, meaning),
        "recalled": misplaced.recalled(view, often.values()),
        "duplicate": pairs.concerns("duplicate"),
        "fading": ageing.fading(caller, view, lasting),
    }
    settled = {index.store: dismissed.keys(index.store) for index in view.indexes}
    found: list[Concern] = []
    cut_short, seen = [], set()
    for check in CHECKS:
        asked = (one for one in checks[check] if one.key not in settled[store_of(view, one.records)])
        some = list(islice((one for one in asked if one.key not in seen), MOST + 1))
        found += some[:MOST]
        # A memory that is asked about for a better reason is not also asked about for fading.
        seen |= {key_of(asked_as, one.records) for one in some for asked_as in (check, "fading")}
        if len(some) > MOST:
            cut_short.append(check)
    return Concerns(found, cut_short, pairs.uncompared, meaning.is_on)


def _load(view: View, numbers: list[int]) -> dict[int, Record]:
    """Memories with a secret are left to `doctor`, which never shows one."""
    return {number: record for number, record in view.by_numbers(numbers).items() if not record.secret}
