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

_NO_PROJECT = "This folder is in no project."
_REMEMBERED = {
    "added": ("Saved to {}", "Would save to {}"),
    "duplicate": ("Already known, in {}", "Already known, in {}"),
    "merged": ("Added to a memory in {}", "Would add to a memory in {}"),
    "replaced": ("Saved to {}", "Would save to {}"),
}
_CHANGED = {
    "edited": "Edited in {}",
    "moved": "Moved to {}",
    "unchanged": "Nothing to change in {}",
    "merged": "Merged in {}",
    "restored": "Restored to {}",
}


def place(memory: Memory) -> str:
    return one_line(f"{memory.scope}/{memory.topic}")


def _lines(*lines: str | None) -> str:
    return "".join(f"{text}\n" for text in lines if text)


def _archived(memories: tuple[Memory, ...], *, dry_run: bool = False) -> list[str]:
    if not memories:
        return []
    title = "It would replace:" if dry_run else f"Now in the archive (undo with `mematrix restore {memories[-1].id}`):"
    return [title, *map(line, memories)]


def remembered(result: Remembered, *, dry_run: bool = False) -> str:
    related = [line(memory, where=place(memory)) for memory in result.related]
    return _lines(
        f"{_REMEMBERED[result.outcome][dry_run].format(place(result.memory))}:",
        line(result.memory),
        *_archived(result.replaced, dry_run=dry_run),
        "Related (if one says the same or the opposite, `merge` or `forget` it):" if related else None,
        *related,
        result.hint and f"Hint: {result.hint}",
    )


def batch_line(result: Remembered) -> str:
    text = escape_invisible(" ".join(result.memory.text.split()))
    return f"{result.outcome:<9}  {result.memory.id}  {place(result.memory)}  {text}\n"


def changed(result: Changed) -> str:
    title = _CHANGED[result.outcome].format(place(result.memory))
    return _lines(f"{title}:", line(result.memory), *_archived(result.replaced))


def affected(result: Affected) -> str:
    ids = [memory.id for memory in result.memories]
    if result.outcome == "purged":
        return f"Erased for good: {', '.join(ids)}\n"
    if result.outcome == "refreshed":
        return _lines("Still true:", *map(line, result.memories))
    undo = f"Undo within 30 days with: mematrix restore {ids[0] if len(ids) == 1 else 'ID'}"
    return _lines("Forgot:", *map(line, result.memories), undo)


def moment(iso: str | None) -> str:
    return iso[:16].replace("T", " ") if iso else "undated"


def fate(event: Event) -> str:
    """How a memory came to the archive."""
    into = f" {'by' if event.event == 'replaced' else 'into'} {event.into}" if event.into else ""
    left = f", {count(event.days_left, 'day')} left to restore" if event.days_left else ""
    return f"{event.event}{into} on {moment(event.on)[:10]}{left}"


def _event(event: Event, memory: Memory) -> str:
    what = event.event if event.id == memory.id else f"{event.id} {event.event}"
    words = event.text and f": {event.text}" + (f" — Why: {event.reason}" if event.reason else "")
    was = ", was" if words and event.event == "edited" else ""
    return f"  {moment(event.on)}  {what} ({event.by}){was}{words or ''}".replace("\n", "\n    ")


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
    if not result.path:
        where = f"{result.project} ({result.root}) has no workspace yet." if result.project else _NO_PROJECT
        return escape_invisible(
            _lines(where, "Run `mematrix workspace init` in a project to give it a memory of its own.")
        )
    width = max(map(len, result.topics), default=0)
    title = "Made the workspace" if "README.md" in result.created else "Workspace"
    return escape_invisible(
        _lines(
            f"{title} of {result.project}: {result.path}",
            *(f"  {topic:<{width}}  {count(number, 'memory', 'memories')}" for topic, number in result.topics.items()),
            None if any(result.topics.values()) else 'Add to it with: mematrix workspace add "…" --kind decision',
            "Commit the folder to share it with your team." if result.created else None,
        )
    )


def movable(result: Workspace, *, can_ask: bool) -> str:
    if result.moved:
        return f"Moved {count(len(result.moved), 'memory', 'memories')} into the workspace.\n"
    if not result.movable:
        return ""
    return _lines(
        f"\nOnly you can see these, which are about {one_line(result.project or '')}:",
        *(item(memory, memory.kind) for memory in result.movable),
        None
        if can_ask
        else "To share them all, run `mematrix workspace init --move-in`; for one, `mematrix edit ID --to`.",
    )
