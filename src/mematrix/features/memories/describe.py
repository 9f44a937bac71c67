"""Results in plain words, the same for the command line and for MCP."""

from __future__ import annotations

from unicodedata import east_asian_width

from mematrix.i18n import listed, marked, plural, tr
from mematrix.language.text import escape_invisible, one_line, to_minute
from mematrix.model.memory import Event, Memory
from mematrix.render.lines import in_full, item, kept_inside, line, teacher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.features.memories.browse import Shown
    from mematrix.features.memories.correct import Affected, Changed
    from mematrix.features.memories.remember import Remembered
    from mematrix.features.memories.workspace import Workspace

_COMMAND_WIDTH = 300
_TITLES = {
    "added": marked("Saved to {place}:"),
    "replaced": marked("Saved to {place}:"),
    "merged": marked("Added to a memory in {place}:"),
    "duplicate": marked("Already known, in {place}:"),
}
_DRY_TITLES = _TITLES | {
    "added": marked("Would save to {place}:"),
    "replaced": marked("Would save to {place}:"),
    "merged": marked("Would add to a memory in {place}:"),
}
_CHANGED = {
    "edited": marked("Edited in {place}:"),
    "moved": marked("Moved to {place}:"),
    "unchanged": marked("Nothing to change in {place}:"),
    "merged": marked("Merged in {place}:"),
    "restored": marked("Restored to {place}:"),
}
# Every outcome and event, for the catalogue. A person is shown `tr(name)`.
_NAMES = (
    *(marked("added"), marked("duplicate"), marked("edited"), marked("replaced"), marked("merged"), marked("moved")),
    *(marked("forgotten"), marked("closed"), marked("purged"), marked("restored"), marked("expired")),
    *(marked("outranked"), marked("saved")),
)


def place(memory: Memory) -> str:
    return one_line(f"{memory.scope}/{memory.topic}")


def _lines(*lines: str | None) -> str:
    return "".join(f"{text}\n" for text in lines if text)


def _width(text: str) -> int:
    """A Chinese character takes two columns."""
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _archived(memories: tuple[Memory, ...], *, dry_run: bool = False) -> list[str]:
    if not memories:
        return []
    if dry_run:
        return [tr("It would replace:"), *map(line, memories)]
    return [tr("Now in the archive (undo with `mematrix restore {id}`):", id=memories[-1].id), *map(line, memories)]


def _would_stop(commands: tuple[str, ...] | None) -> list[str]:
    if commands is None:
        return []
    if not commands:
        return [tr("It would have stopped no command in this project's recent sessions.")]
    shown = (f"  $ {one_line(command)[:_COMMAND_WIDTH]}" for command in commands)
    return [tr("In this project's recent sessions it would have stopped:"), *shown]


def remembered(result: Remembered, *, dry_run: bool = False) -> str:
    titles = _DRY_TITLES if dry_run else _TITLES
    lines = [tr(titles[result.outcome], place=place(result.memory)), line(result.memory)]
    lines += _archived(result.replaced, dry_run=dry_run)
    lines += _would_stop(result.would_stop)
    if result.related:
        lines.append(tr("Related (if one says the same or the opposite, `merge` or `forget` it):"))
        lines += (line(memory, where=place(memory)) for memory in result.related)
    if result.hint:
        lines.append(tr("Hint: {hint}", hint=result.hint))
    return _lines(*lines)


def batch_line(result: Remembered) -> str:
    text = escape_invisible(" ".join(result.memory.text.split()))
    return f"{_padded(tr(result.outcome), 9)}  {result.memory.id}  {place(result.memory)}  {text}\n"


def changed(result: Changed) -> str:
    title = tr(_CHANGED[result.outcome], place=place(result.memory))
    return _lines(title, line(result.memory), *_archived(result.replaced), *_would_stop(result.would_stop))


def affected(result: Affected) -> str:
    ids = [memory.id for memory in result.memories]
    if result.outcome == "purged":
        beyond = tr("This does not reach backups, or the transcripts that your agents keep of their sessions.")
        return _lines(tr("Erased for good: {ids}", ids=listed(ids)), beyond)
    if result.outcome == "refreshed":
        return _lines(tr("Still true:"), *map(line, result.memories))
    undo = tr("Undo within 30 days with: mematrix restore {id}", id=ids[0] if len(ids) == 1 else "ID")
    return _lines(tr("Forgot:"), *map(line, result.memories), undo)


def _moment(iso: str | None) -> str:
    return to_minute(iso) if iso else tr("undated")


def _fate(event: Event) -> str:
    """How a memory came to the archive."""
    day = _moment(event.on)[:10]
    what = tr("{event} on {day}", event=tr(event.event), day=day)
    if event.into and event.event == "replaced":
        what = tr("replaced by {id} on {day}", id=event.into, day=day)
    elif event.into and event.event != "saved":
        what = tr("{event} into {id} on {day}", event=tr(event.event), id=event.into, day=day)
    if days := event.days_left:
        return plural(days, "{fate}, {n} day left to restore", "{fate}, {n} days left to restore", fate=what)
    return what


def _event(event: Event, memory: Memory) -> str:
    what = tr(event.event) if event.id == memory.id else f"{event.id} {tr(event.event)}"
    text = f"  {_moment(event.on)}  {what} ({event.by})"
    if event.text and event.event == "edited":
        text = tr("{event}, was: {text}", event=text, text=event.text)
    elif event.text:
        text += f": {event.text}"
    if event.text and event.reason:
        text += " " + tr("— Why: {reason}", reason=event.reason)
    return text.replace("\n", "\n    ")


def shown(result: Shown) -> str:
    memory = result.memory
    facts = {
        tr("id:"): memory.id,
        tr("kind:"): tr(memory.kind),
        tr("archived:"): memory.archived and _fate(memory.archived),
        tr("file:"): f"{memory.path}:{memory.line}",
        tr("under:"): memory.section,
        tr("project:"): memory.project,
        tr("from:"): tr("the repository") if memory.is_shared else None,
        tr("taught by:"): teacher(memory),
        tr("author:"): memory.author,
        tr("learned:"): _moment(memory.created),
        tr("updated:"): _moment(memory.updated) if memory.updated != memory.created else None,
        tr("expires:"): memory.expires and _moment(memory.expires),
        tr("tags:"): ", ".join(memory.tags),
        tr("applies to:"): ", ".join(memory.paths),
        tr("needed for:"): memory.needed_for,
        tr("stops once:"): "; ".join(memory.before),
        tr("blocks:"): "; ".join(memory.block),
        tr("pinned:"): tr("yes") if memory.pinned else None,
        tr("tied to:"): ", ".join(memory.files),
        tr("stale:"): memory.stale,
        tr("confidence:"): f"{memory.confidence:.2f}",
    }
    table = (_padded(name, 12) + one_line(value) for name, value in facts.items() if value)
    history = [_event(event, memory) for event in result.history]
    if history:
        history.insert(0, "\n" + tr("History:"))
    return escape_invisible(_lines(kept_inside(f"{in_full(memory, tr)}\n"), *table, *history))


def workspace(result: Workspace) -> str:
    advice = tr("Run `mematrix workspace init` in a project to give it a memory of its own.")
    if not result.project:
        return _lines(tr("This folder is in no project."), advice)
    if not result.path:
        cause = tr("{project} ({root}) has no workspace yet.", project=result.project, root=result.root)
        return escape_invisible(_lines(cause, advice))
    lines = [tr("Workspace of {project}: {path}", project=result.project, path=result.path)]
    if "README.md" in result.created:
        lines = [tr("Made the workspace of {project}: {path}", project=result.project, path=result.path)]
    width = max(map(_width, result.topics), default=0)
    for topic, number in result.topics.items():
        lines.append(f"  {_padded(topic, width)}  " + plural(number, "{n} memory", "{n} memories"))
    if not any(result.topics.values()):
        lines.append(tr('Add to it with: mematrix workspace add "…" --kind decision'))
    if result.created:
        lines.append(tr("Commit the folder to share it with your team."))
    return escape_invisible(_lines(*lines))


def movable(result: Workspace, *, can_ask: bool) -> str:
    if result.moved:
        number = len(result.moved)
        return plural(number, "Moved {n} memory into the workspace.\n", "Moved {n} memories into the workspace.\n")
    if not result.movable:
        return ""
    lines = ["\n" + tr("Only you can see these, which are about {project}:", project=one_line(result.project or ""))]
    lines += (item(memory, tr(memory.kind), say=tr) for memory in result.movable)
    if not can_ask:
        lines.append(tr("To share all, run `mematrix workspace init --move-in`; for one, `mematrix edit ID --to`."))
    return _lines(*lines)
