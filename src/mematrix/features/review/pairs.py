"""The checks on two memories: one contradicts, replaces or repeats the other."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta

from mematrix.features.briefing.opening import BRIEFING_DAYS
from mematrix.features.review import cache, comparisons
from mematrix.features.review.cache import Comparisons
from mematrix.features.review.comparisons import NEIGHBOURS, Entry, overlap, terms_of
from mematrix.features.review.concerns import Concern, digest, fingerprint, of_pair
from mematrix.i18n import marked, sentences, tr
from mematrix.language import cues
from mematrix.language.contradictions import disputes, is_compared, same_setting
from mematrix.language.dedup import says_the_same
from mematrix.language.headings import is_reversed
from mematrix.language.tokens import fold
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.language.words import STOP_WORDS
from mematrix.ledger.view import View
from mematrix.model.kinds import HANDOFF
from mematrix.model.place import ProjectLabel
from mematrix.model.record import Record
from mematrix.search.meaning import Meaning

_HERE = "@here"
_SERIES_GAP = 0.05  # a memory that is about as near to several others is one of a series
_SAME_MEANING, _MOSTLY_SAME_WORDS = 0.9, 0.6

_PROBLEMS = {
    "contradiction": marked("These two seem to contradict each other."),
    "superseded": marked("The later memory may replace the earlier one."),
    "duplicate": marked("These two seem to say the same."),
}


def is_note(record: Record) -> bool:
    """Whether it is a plain note in the timeline."""
    return record.is_timeline and record.kind == "note" and not record.pinned


def has_one_sense(one: Record, other: Record) -> bool:
    """Whether both name what is ruled out, or neither does."""
    return is_reversed(one.section, one.kind) == is_reversed(other.section, other.kind)


class Pairs:
    """The pairs among these memories, which are given by their numbers."""

    def __init__(self, view: View, root: str, records: dict[int, Record], meaning: Meaning, most: int | None) -> None:
        self._entries = _entries(view, records)
        path = cache.path_for(view.user.store.folder, root, by_meaning=meaning.is_on)
        self._known = known = cache.load(path)
        if comparisons.catch_up(known, self._entries, view, meaning, most):
            known.pairs = _judged(known, self._entries)
            cache.save(path, known)
        self.uncompared = len(self._entries) - len(known.neighbours)

    def concerns(self, check: str) -> Iterator[Concern]:
        for found, *keys in self._known.pairs:
            if found == check:
                yield _concern(check, *(self._entries[key].record for key in keys))


def _concern(check: str, earlier: Record, later: Record) -> Concern:
    problem, remedy = tr(_PROBLEMS[check]), marked("If only the later one holds, `mematrix forget {earlier}`.")
    if earlier.is_shared and not later.is_shared:
        problem = sentences(problem, tr("The earlier one is the team's, and only you have the later one."))
        remedy = marked(
            "If the later one holds for the team too, run `mematrix remember 'words for the team' "
            "--replaces {earlier}`, and forget {later}."
        )
    elif check == "duplicate" and has_one_sense(earlier, later):
        remedy = marked("If one is enough, `mematrix merge {earlier} {later} --text 'one wording'`.")
    elif is_note(later) and not is_note(earlier):
        remedy = marked(
            "If only the later one holds, run `mematrix remember 'its words' --replaces {earlier}`, and forget {later}."
        )
    return of_pair(check, earlier, later, problem, remedy)


def _entries(view: View, records: dict[int, Record]) -> dict[str, Entry]:
    owners = _owners(view, {record.project for record in records.values()})
    oldest_note = (view.now - timedelta(BRIEFING_DAYS)).date()
    entries = {}
    for number, record in records.items():
        is_old_note = is_note(record) and record.day is not None and record.day < oldest_note
        if is_old_note or record.kind == HANDOFF or _is_history(record):
            continue
        owner = _HERE if record.is_shared else owners[record.project]
        key = digest(record.id, fingerprint(record), owner)
        entries[key] = Entry(key, number, record, owner)
    return entries


def _is_history(record: Record) -> bool:
    """Whether it only tells what happened, which no later memory makes untrue."""
    return (
        (is_note(record) or record.kind == "fact") and cues.is_report(record) and not cues.announces_change(record.text)
    )


def _owners(view: View, labels: Iterable[ProjectLabel]) -> dict[str, str]:
    """One name for each project, which may have several labels that share an id."""
    owners = {"": ""}
    by_id: dict[str, str] = {}
    for label in sorted(filter(None, labels)):
        if view.here.owns(label):
            owners[label] = _HERE
        else:
            owners[label] = min((by_id[one] for one in label.ids if one in by_id), default=label)
        by_id |= dict.fromkeys(label.ids, owners[label])
    return owners


def _judged(known: Comparisons, entries: dict[str, Entry]) -> list[tuple[str, str, str]]:
    """Every pair with its check. Contradictions come from the latest back, and the others from the likeliest."""
    disputed = sorted(_disputed(known, entries), key=lambda pair: (pair[1].age, pair[0].age), reverse=True)
    checks = dict.fromkeys(disputed, "contradiction")
    replacing = set()  # a memory replaces at most one other, which is the nearest
    for earlier, later, cosine in _nearest(known, entries):
        check = checks.get((earlier, later)) or _verdict(earlier, later, cosine)
        if check != "superseded" or later not in replacing:
            checks[earlier, later] = check
        if check and _same_circumstances(earlier.record, later.record):
            replacing.add(later)
    return [
        (check, earlier.key, later.key)
        for (earlier, later), check in checks.items()
        if check and _same_circumstances(earlier.record, later.record)
    ]


def _in_order(one: Entry, other: Entry) -> tuple[Entry, Entry]:
    if one.age < other.age:
        return one, other
    return other, one


def _same_circumstances(one: Record, other: Record) -> bool:
    return same_setting(one, other) and (one.paths == other.paths or not {*one.paths}.isdisjoint(other.paths))


def _disputed(known: Comparisons, entries: dict[str, Entry]) -> Iterator[tuple[Entry, Entry]]:
    by_subject: dict[int, list[Entry]] = defaultdict(list)
    for key, subjects in known.subjects.items():
        for subject in set(subjects):
            by_subject[subject].append(entries[key])
    for subject, group in by_subject.items():
        if len(group) < 2:
            continue
        for owner in {entry.owner for entry in group}:
            own = {entry.record: entry for entry in group if entry.owner in ("", owner)}
            for one, other in disputes(list(own), subject):
                if own[one].meets(own[other]):
                    yield _in_order(own[one], own[other])


def _nearest(known: Comparisons, entries: dict[str, Entry]) -> Iterator[tuple[Entry, Entry, float]]:
    """Each memory with the one that is nearest to it, and their cosine. The nearest pairs come first."""
    near: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for key, neighbours in known.neighbours.items():
        for other, score, cosine in neighbours:
            if other in entries:
                near[key][other] = near[other][key] = score, cosine
    ranked = {key: sorted(((*both, other) for other, both in some.items()), reverse=True) for key, some in near.items()}
    series = {
        key
        for key, some in ranked.items()
        if len(some) >= NEIGHBOURS and some[0][0] - some[NEIGHBOURS - 1][0] < _SERIES_GAP
    }
    for (_, cosine, other), key in sorted(((some[0], key) for key, some in ranked.items()), reverse=True):
        if series.isdisjoint((key, other)) or entries[key].record.text == entries[other].record.text:
            yield *_in_order(entries[key], entries[other]), cosine


def _verdict(first: Entry, second: Entry, cosine: float) -> str:
    """The check that a near pair falls under, or "" if it needs no decision."""
    earlier, later = first.record, second.record
    if _repeats(earlier, later, cosine):
        return "duplicate"
    if _are_separate_events(earlier, later) or not _share_a_subject(earlier, later):
        return ""
    # Had these two been at odds over their numbers, that would have been found as a contradiction.
    only_numbers_differ = cues.without_numbers(earlier.text) == cues.without_numbers(later.text)
    imported_together = bool(earlier.origin) and (earlier.origin, earlier.day) == (later.origin, later.day)
    if imported_together or (only_numbers_differ and is_compared(earlier) and is_compared(later)):
        return ""
    # Pitfalls and rejections add up, and a project may differ from a habit. These need a word that tells of a change.
    kinds = {earlier.kind, later.kind}
    adds_to_it = "bug" in kinds or kinds == {"rejected"} or first.owner != second.owner
    if adds_to_it and not cues.announces_change(later.text):
        return ""
    return "superseded"


def _share_a_subject(earlier: Record, later: Record) -> bool:
    """To the model, "I use Vim" is near to "I use MySQL". So it takes a common word, or two tools of one category."""
    ours, theirs = _categories(earlier), _categories(later)
    if ours & theirs or terms_of(earlier) & terms_of(later):
        return True
    return cues.announces_change(later.text) and not (ours and theirs)


def _categories(record: Record) -> set[Group]:
    named = (group for *_, groups in vocabulary().scan(fold(record.text)) for group in groups)
    return {category for group in named for category in group.categories}


def _are_separate_events(earlier: Record, later: Record) -> bool:
    """Of two reports, the later can replace the earlier only if both tell of the same thing."""
    are_reports = all(one.kind in ("note", "fact") and cues.reports_event(one.text) for one in (earlier, later))
    return are_reports and _told_of(earlier) != _told_of(later)


def _told_of(report: Record) -> list[str]:
    """The first word after the verb, as "build" in "Moved the build", or in Chinese the first three characters."""
    if not report.text[:1].isascii():
        return [report.text[:3]]
    return [word for word in report.text.lower().split() if word not in STOP_WORDS][1:2]


def _repeats(earlier: Record, later: Record, cosine: float) -> bool:
    if earlier.key or later.key or (earlier.kind == "rejected") != (later.kind == "rejected"):
        return False
    one, other = earlier.text, later.text
    if says_the_same(one, other):
        return True
    is_different = cues.numbers(one) != cues.numbers(other) or cues.negations(one) != cues.negations(other)
    if is_different or cues.announces_change(other):
        return False
    ours, theirs = terms_of(earlier), terms_of(later)
    if overlap(ours, theirs) >= _MOSTLY_SAME_WORDS:
        return ours <= theirs or theirs <= ours  # otherwise a word was swapped, and that word may be the point
    return cosine >= _SAME_MEANING
