"""Passing unfinished work from one agent to the next. It is personal, so it never dirties the repository."""

import re
from dataclasses import dataclass, field

from mematrix.errors import UsageError
from mematrix.features.briefing.layout import handoff_title
from mematrix.features.briefing.opening import handoff_key, other_branches, unfinished
from mematrix.features.caller import Caller
from mematrix.features.memories.drafting import Draft, Options
from mematrix.features.memories.remember import save
from mematrix.features.memories.validate import Names, check_record, clean_label, clean_text
from mematrix.features.writing import writing
from mematrix.i18n import marked, tr
from mematrix.language.text import escape_invisible
from mematrix.ledger.gate import Reach
from mematrix.ledger.view import View
from mematrix.model.filters import Filter, several
from mematrix.model.kinds import HANDOFF
from mematrix.model.memory import Memory
from mematrix.model.place import HANDOFFS
from mematrix.model.record import Record, new_id
from mematrix.project.finding import Project
from mematrix.store.disk import git
from mematrix.store.disk.layout import FOLDER_NAME

_NAMED_FILES = 20


@dataclass(frozen=True, slots=True)
class Handoff:
    outcome: str  # added, replaced, duplicate, open, closed or none
    memory: Memory | None  # its key is the branch
    others: tuple[Memory, ...]  # this project's, open on other branches
    text: str = field(default="", repr=False)


def handoff(
    caller: Caller,
    text: str | None,
    *,
    done: Names,
    tried: Names,
    next: Names,
    close: bool,
    source: str | None,
    allow_secret: bool,
) -> Handoff:
    parts = {"Done": several(done), "Tried": several(tried), "Next": several(next)}
    is_new = text is not None or any(parts.values())
    if is_new and close:
        cause = tr("--close retires the open handoff, and takes no text.")
        raise UsageError(cause, remedy=tr("Leave out one or the other."), code="conflicting-options")
    reach = Reach.MASKED | caller.trust
    if is_new:
        record = _record(caller, clean_text(text or "", marked("Goal")), parts, source)
        check_record(record, allow_secret=allow_secret)
        saved = save(caller, [Draft(record, Options(force=True))], relate=False)[0]
        return _result(caller.view(reach), saved.outcome, saved.memory, saved.replaced)
    view = caller.view(reach)
    current = _open(view)[0]
    if current and close:
        with writing(caller, caller.store) as writer:
            if current := _open(view := writer.view)[0]:
                writer.take_key(current := writer.sign(current))
                writer.retire(current, "closed")
    if not current:
        return _result(view, "none", None)
    return _result(view, "closed" if close else "open", view.presenter.memory(current))


def _open(view: View) -> tuple[Record | None, list[Record]]:
    key = handoff_key(view.here)
    own = [record for record in view.select(Filter(scope="global", kinds=(HANDOFF,))) if view.is_here(record)]
    return next((record for record in own if record.key == key), None), [one for one in own if one.key != key]


def _result(view: View, outcome: str, memory: Memory | None, replaced: tuple[Memory, ...] = ()) -> Handoff:
    current, others = _open(view)
    others = unfinished(view.here, others)
    if memory is None:
        text = tr('No handoff is open here. Leave one with: mematrix handoff "goal" --done … --tried … --next …')
    elif outcome == "closed":
        text = tr("Closed the handoff {id}. Undo with: mematrix restore {id}", id=memory.id)
    elif outcome == "open" and current:
        text = f"## {handoff_title(current, view.now)}\n{_labelled(memory.text)}"
    else:
        name = view.here.name
        text = tr("Saved the handoff {id}. The next briefing in {project} opens with it:", id=memory.id, project=name)
        text += f"\n{_labelled(memory.text)}"
    for old in replaced:
        text += "\n\n" + tr("It replaces {who}'s, which `mematrix show {id}` still has.", who=old.source, id=old.id)
    text = "\n\n".join(filter(None, (escape_invisible(text), other_branches(view, others))))
    return Handoff(outcome, memory, tuple(map(view.presenter.memory, others)), f"{text}\n")


def _labelled(text: str) -> str:
    """A handoff is stored with English labels. A person reads them in their own language."""
    label = r"(?m)(?<=^- )(Done|Tried|Next|Branch|Changed): "
    return re.sub(label, lambda found: tr("{label}: {answer}", label=tr(found[1]), answer=""), text)


def _record(caller: Caller, goal: str, parts: dict[str, tuple[str, ...]], source: str | None) -> Record:
    if not goal:
        cause = tr("A handoff needs a goal.")
        raise UsageError(cause, remedy=tr('Try: mematrix handoff "Fix the login test" --next "…"'), code="empty-text")
    lines = [goal]
    for title, items in parts.items():
        lines += (f"- {title}: {text}" for item in items if (text := clean_text(item).replace("\n", "\n  ")))
    here = caller.here
    text, who = "\n".join((*lines, *_from_git(here))), clean_label(caller.source(source), marked("Source"))
    return Record(new_id(), text, HANDOFF, who, HANDOFFS, key=handoff_key(here), project=here.label(), at=caller.now())


def _from_git(here: Project) -> list[str]:
    if not (repository := here.repository):
        return []
    commit = repository.commit
    lines = [f"- Branch: {repository.branch or 'none (detached)'}" + (f" at {commit}" if commit else "")]
    status = git.run(here.root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ".")
    if status is None:
        return [*lines, "- Changed: not known, because `git status` failed"]
    paths = (entry[3:] for entry in status.split("\0") if entry)
    if names := list(dict.fromkeys("".join(path.partition(f"{FOLDER_NAME}/")[:2]) for path in paths)):
        more = f" and {len(names) - _NAMED_FILES} more" if len(names) > _NAMED_FILES else ""
        lines.append(f"- Changed: {', '.join(names[:_NAMED_FILES])}{more}")
    return lines
