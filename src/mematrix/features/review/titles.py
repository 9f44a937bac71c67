"""What the report and the walk both say. It is quick to import."""

from collections.abc import Iterable

from mematrix.features.memories.describe import place
from mematrix.model.memory import Memory
from mematrix.render.lines import line

# Each check with its heading, the most harmful first: what misleads agents, what they miss, and then mere clutter.
CHECKS = {
    "lost": "Gone from the project without ever being committed",
    "contradiction": "Contradicting",
    "stale": "Stale",
    "quiet": "Gone quiet",
    "superseded": "Perhaps replaced by a later memory",
    "passing": "Facts that sound passing",
    "one-project": "Personal rules about one project",
    "left-source": "Gone from the file they were imported from",
    "lasting": "Notes that sound lasting",
    "recalled": "Notes that keep being recalled",
    "duplicate": "Near duplicates",
    "fading": "Fading",
}


def memories_of(memories: Iterable[Memory]) -> str:
    return "".join(f"{line(memory, where=place(memory))}\n" for memory in memories)


def nothing_found(*, by_meaning: bool) -> str:
    if by_meaning:
        return "Nothing needs a decision.\n"
    return (
        "Nothing needs a decision. Memories were compared by their words; "
        "`mematrix semantic on` finds reworded ones too.\n"
    )
