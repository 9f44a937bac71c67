"""Results in plain words, the same for the command line and for MCP."""

from __future__ import annotations

from mematrix.language.text import count, escape_invisible, one_line
from mematrix.model.memory import Event, Memory
from mematrix.render.lines import in_full, item, kept_inside, line, teacher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.features.memories.browse import Shown
    from mematrix.features.memories.correct import Affected, Changed
    from mematrix.features.memories.remember import Remembered
    from mematrix.features.memories.workspace import Workspace

_COMMAND_WIDTH = 300
_REMEMBERED = {
    "added": "Saved to {place}:",
    "replaced": "Saved to {place}:",
    "merged": "Added to a memory in {place}:",
    "duplicate": "Already known, in {place}:",
}
_WOULD_REMEMBER = {
    "added": "Would save to {place}:",
    "replaced": "Would save to {place}:",
    "merged": "Would add to a memory in {place}:",
    "duplicate": "Already known, in {place}:",
}
_CHANGED = {
    "edited": "Edited in {place}:",
    "moved": "Moved to {place}:",
    "unchanged": "Nothing to change in {place}:",
    "merged": "Merged in {place}:",
    "restored": "Restored to {place}:",
}


def place(memory: Memory) -> str:
    return one_line(f"{memory.scope}/{memory.topic}")


def _lines(*lines: str | None) -> str:
    return "".join(f"{text}\n" for text in lines if text)


def _archived(memories: tuple[Memory, ...], *, dry_run: bool = False) -> list[str]:
    if not memories:
        return []
    if dry_run:
        return ["It would replace:", *map(line, memories)]
    return [f"Now in the archive (undo with `mematrix restore {memories[-1].id}`):", *map(line, memories)]


def _would_stop(commands: tuple[str, ...] | None) -> list[str]:
    if commands is None:
        return []
    if not commands:
        return ["It would have stopped no command in this project's recent sessions."]
    shown = (one_line(command)[:_COMMAND_WIDTH] for command in commands)
    return ["In this project's recent sessions it would have stopped:", *(f"  $ {command}" for command in shown)]


def remembered(result: Remembered, *, dry_run: bool = False) -> str:
    titles = _WOULD_REMEMBER if dry_run else _REMEMBERED
    lines = [titles[result.outcome].format(place=place(result.memory)), line(result.memory)]
    lines += _archived(result.replaced, dry_run=dry_run)
    lines += _would_stop(result.would_stop)
    if result.related:
        lines.append("Related (if one says the same or the opposite, `merge` or `forget` it):")
        lines += (line(memory, where=place(memory)) for memory in result.related)
    if result.hint:
        lines.append(f"Hint: {result.hint}")
    return _lines(*lines)


def batch_line(result: Remembered) -> str:
    text = escape_invisible(" ".join(result.memory.text.split()))
    return f"{result.outcome:<9}  {result.memory.id}  {place(result.memory)}  {text}\n"


def changed(result: Changed) -> str:
    title = _CHANGED[result.outcome].format(place=place(result.memory))
    return _lines(title, line(result.memory), *_archived(result.replaced), *_would_stop(result.would_stop))


def affected(result: Affected) -> str:
    ids = [memory.id for memory in result.memories]
    if result.outcome == "purged":
        beyond = "This does not reach backups, or the transcripts that your agents keep of their sessions."
        return _lines(f"Erased for good: {', '.join(ids)}", beyond)
    if result.outcome == "refreshed":
        return _lines("Still true:", *map(line, result.memories))
    undo = f"Undo within 30 days with: mematrix restore {ids[0] if len(ids) == 1 else 'ID'}"
    return _lines("Forgot:", *map(line, result.memories), undo)


def moment(iso: str | None) -> str:
    return iso[:16].replace("T", " ") if iso else "undated"


def fate(event: Event) -> str:
    """How a memory came to the archive."""
    day = moment(event.on)[:10]
    what = f"{event.event} on {day}"
    if event.into and event.event == "replaced":
        what = f"replaced by {event.into} on {day}"
    elif event.into and event.event != "saved":
        what = f"{event.event} into {event.into} on {day}"
    if event.days_left:
        return f"{what}, {count(event.days_left, 'day')} left to restore"
    return what


def _event(event: Event, memory: Memory) -> str:
    what = event.event if event.id == memory.id else f"{event.id} {event.event}"
    text = f"  {moment(event.on)}  {what} ({event.by})"
    if event.text and event.event == "edited":
        text += f", was: {event.text}"
    elif event.text:
        text += f": {event.text}"
    if event.text and event.reason:
        text += f" — Why: {event.reason}"
    return text.replace("\n", "\n    ")


def shown(result: Shown) -> str:
    memory = result.memory
    facts = {
        "id": memory.id,
        "kind": memory.kind,
        "archived": memory.archived and fate(memory.archived),
        "file": f"{memory.path}:{memory.line}",
        "under": memory.section,
        "project": memory.project,
        "from": "the repository" if memory.is_shared else None,
        "taught by": teacher(memory),
        "author": memory.author,
        "learned": moment(memory.created),
        "updated": moment(memory.updated) if memory.updated != memory.created else None,
        "expires": memory.expires and moment(memory.expires),
        "tags": ", ".join(memory.tags),
        "applies to": ", ".join(memory.paths),
        "needed for": memory.needed_for,
        "stops once": "; ".join(memory.before),
        "blocks": "; ".join(memory.block),
        "pinned": "yes" if memory.pinned else None,
        "tied to": ", ".join(memory.files),
        "stale": memory.stale,
        "confidence": f"{memory.confidence:.2f}",
    }
    table = (f"{name + ':':<12}{one_line(value)}" for name, value in facts.items() if value)
    events = [_event(event, memory) for event in result.history]
    return escape_invisible(
        _lines(kept_inside(f"{in_full(memory)}\n"), *table, "\nHistory:" if events else None, *events)
    )


def workspace(result: Workspace) -> str:
    advice = "Run `mematrix workspace init` in a project to give it a memory of its own."
    if not result.project:
        return _lines("This folder is in no project.", advice)
    if not result.path:
        return escape_invisible(_lines(f"{result.project} ({result.root}) has no workspace yet.", advice))
    lines = [f"Workspace of {result.project}: {result.path}"]
    if "README.md" in result.created:
        lines = [f"Made the workspace of {result.project}: {result.path}"]
    width = max(map(len, result.topics), default=0)
    lines += (f"  {topic:<{width}}  {count(number, 'memory', 'memories')}" for topic, number in result.topics.items())
    if not any(result.topics.values()):
        lines.append('Add to it with: mematrix workspace add "…" --kind decision')
    if result.created:
        lines.append("Commit the folder to share it with your team.")
    return escape_invisible(_lines(*lines))


def movable(result: Workspace, *, can_ask: bool) -> str:
    if result.moved:
        return f"Moved {count(len(result.moved), 'memory', 'memories')} into the workspace.\n"
    if not result.movable:
        return ""
    lines = [f"\nOnly you can see these, which are about {one_line(result.project or '')}:"]
    lines += (item(memory, memory.kind) for memory in result.movable)
    if not can_ask:
        lines.append("To share them all, run `mematrix workspace init --move-in`; for one, `mematrix edit ID --to`.")
    return _lines(*lines)
