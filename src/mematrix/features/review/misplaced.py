"""The checks on memories that may be in the wrong place: lasting notes, passing facts, rules that reach too far."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from mematrix.data import DATA_FOLDER
from mematrix.features.briefing.opening import BRIEFING_DAYS
from mematrix.features.memories.drafting import leaves_briefing
from mematrix.features.review.concerns import Concern
from mematrix.i18n import marked, tr
from mematrix.language import cues
from mematrix.language.headings import usual_kind
from mematrix.language.openings import about_user, is_standing_instruction, says_here
from mematrix.ledger.view import View
from mematrix.model.kinds import kind_named
from mematrix.model.place import NO_PROJECT, PROFILE, Audience, Place
from mematrix.model.record import Record
from mematrix.project import known
from mematrix.search.meaning import Meaning

OFTEN = 3  # recalls
# How far a note must be along the way from the passing examples to the lasting ones. It is a little under half,
# because losing a lasting note costs more than asking about a passing one.
_BORDER = 0.45
_PASSING_SCORE = -0.15  # a fact must be this far below the border to be asked about
_KEEP = marked("To keep it, run `{command}`. If it was passing, `mematrix review --dismiss {id}`.")
# Without --private, a move to a personal topic would tell every project of it.
_KEEP_THERE = marked(
    "To keep it, run `{command} --private` in {project}. If it was passing, `mematrix review --dismiss {id}`."
)
_RETIRE = marked(
    "If it is over, `mematrix edit {id} --kind note --to timeline` takes it out of the briefing, and search still "
    "finds it. If it lasts, run `mematrix refresh {id}`."
)
_NARROW = marked(
    "To keep it to one project, run `mematrix edit {id} --private` there. If it holds everywhere, "
    "`mematrix review --dismiss {id}`."
)


def _as_lasting(note: Record) -> Record:
    """The note in a personal topic. It stays tied to its project, unless it is about the user."""
    if place := about_user(note.text):
        return replace(note, place=place, kind=usual_kind(place), project=note.project if note.private else NO_PROJECT)
    kind = note.kind
    if kind == "note":
        kind = "rule" if is_standing_instruction(note.text) else "fact"
    return replace(note, kind=kind, place=kind_named(kind).own_place)


def _offer_to_keep(check: str, note: Record, problem: str) -> Concern:
    moved = _as_lasting(note)
    command = f"mematrix edit {note.id} --kind {moved.kind} --to {moved.place}"
    remedy = tr(_KEEP_THERE if moved.project else _KEEP, command=command, project=moved.project.name, id=note.id)
    return Concern(check, (note,), problem, remedy, moved)


def _lasting_scores(notes: Sequence[Record], meaning: Meaning) -> list[float]:
    """For each note, a score that is above zero if it sounds like the lasting examples, or zero without the model."""
    if not (notes and meaning.is_on):
        return [0.0] * len(notes)
    with open(os.path.join(DATA_FOLDER, "lasting.txt"), encoding="utf-8") as file:
        lines = [line.strip() for line in file if line[0] in "+-"]
    examples = [Record("", line[2:], "", "") for line in lines]
    vectors = meaning.of_records([*examples, *notes])
    if vectors is None or not vectors[: len(lines)].any(1).all():
        return [0.0] * len(notes)
    lasting, passing = (vectors[[at for at, line in enumerate(lines) if line[0] == sign]].mean(0) for sign in "+-")
    own = vectors[len(lines) :]
    way = lasting - passing
    scores: list[float] = (((own - passing) @ way / (way @ way) - _BORDER) * own.any(1)).tolist()
    return scores


def lasting(records: Iterable[Record], meaning: Meaning) -> Iterator[Concern]:
    """Timeline entries that will leave the briefing, though they sound as if they stay true. The surest come first."""
    notes = [one for one in records if leaves_briefing(one) and not (one.key or cues.sounds_passing(one.text))]
    found = []
    for note, score in zip(notes, _lasting_scores(notes, meaning), strict=True):
        if note.kind != "note" or is_standing_instruction(note.text) or about_user(note.text):
            found.append((1 + score, note))
        elif score > 0 and not cues.reports_event(note.text):
            found.append((score, note))
    for _, note in sorted(found, key=lambda pair: pair[0], reverse=True):
        problem = tr("This sounds lasting, and a note is in the briefing for only {days} days.", days=BRIEFING_DAYS)
        yield _offer_to_keep("lasting", note, problem)


def passing(view: View, records: Iterable[Record], meaning: Meaning) -> Iterator[Concern]:
    """Month-old facts that sound as if they were about the moment. The surest come first."""
    a_month_ago = view.now - timedelta(BRIEFING_DAYS)
    facts = [one for one in records if _is_bare_fact(one) and one.at and one.at < a_month_ago]
    for score, fact in sorted(zip(_lasting_scores(facts, meaning), facts, strict=True), key=lambda pair: pair[0]):
        if fact.at and (score < _PASSING_SCORE or cues.sounds_passing(fact.text) or cues.is_report(fact)):
            days = (view.now - fact.at).days
            problem = tr("This sounds passing, and agents still get it as a fact after {days} days.", days=days)
            note = replace(fact, kind="note", place=Place.of_day(fact.at.date()))
            yield Concern("passing", (fact,), problem, tr(_RETIRE, id=fact.id), note)


def _is_bare_fact(record: Record) -> bool:
    """Whether it is stored as a statement with no kind is, and nobody has shown since that it is meant to last."""
    is_tended = record.pinned or record.seen or record.expires or record.reason or record.files or record.paths
    return record.kind == "fact" and record.place == kind_named("fact").own_place and not is_tended


def recalled(view: View, notes: Iterable[Record]) -> Iterator[Concern]:
    for note in sorted(notes, key=lambda note: view.tallies.of(note)[0], reverse=True):
        if leaves_briefing(note) and not cues.sounds_passing(note.text):
            problem = marked("This has been recalled {n} times, and a note is in the briefing for only {days} days.")
            yield _offer_to_keep("recalled", note, tr(problem, n=view.tallies.of(note)[0], days=BRIEFING_DAYS))


def one_project(view: View, records: Sequence[Record], root: str) -> Iterator[Concern]:
    """What every project is told, though it seems to be about a known project, or about the one at `root`."""
    labels = sorted({record.project for record in records if record.project})
    labels += (label for _, label, _ in known.noted(view.user.store))
    if root:
        labels.append(view.here.label())
    projects = {label.name: label for label in labels}  # Of two with one name, the later is taken to be meant.
    for record in records:
        is_told_to_all = record.audience == Audience.EVERYWHERE and not record.is_timeline
        if not is_told_to_all or record.place == PROFILE or record.kind not in ("rule", "convention", "fact"):
            continue
        named = [name for name in projects if cues.names_project(record.text, name)]
        nested = (one for one in cues.named_paths(record.text) if "/" in one)  # any project may have a README.md
        paths = [one for one in nested if root and os.path.exists(os.path.join(root, one))]
        if len(named) == 1:
            label = projects[named[0]]
            problem = tr("This names the project {project}, but every project is told it.", project=label.name)
        elif paths and not named:
            label = projects[view.here.name]
            problem = tr("This names this project's {path}, but every project is told it.", path=paths[0])
        elif says_here(record.text):
            label = projects[view.here.name] if root else NO_PROJECT
            problem = tr("This speaks of one project, but every project is told it.")
        else:
            continue
        if not about_user(record.text):
            moved = replace(record, project=label) if label else None
            yield Concern("one-project", (record,), problem, tr(_NARROW, id=record.id), moved)
