"""What the report and the walk both say. It is quick to import."""

from collections.abc import Iterable

from mematrix.features.memories.describe import place
from mematrix.i18n import marked, sentences, tr
from mematrix.model.memory import Memory
from mematrix.render.lines import line

# Each check with its heading, the most harmful first: what misleads agents, what they miss, and then mere clutter.
CHECKS = {
    "lost": marked("Gone from the project without ever being committed"),
    "contradiction": marked("Contradicting"),
    "stale": marked("Stale"),
    "quiet": marked("Gone quiet"),
    "superseded": marked("Perhaps replaced by a later memory"),
    "passing": marked("Facts that sound passing"),
    "one-project": marked("Personal rules about one project"),
    "left-source": marked("Gone from the file they were imported from"),
    "lasting": marked("Notes that sound lasting"),
    "recalled": marked("Notes that keep being recalled"),
    "duplicate": marked("Near duplicates"),
    "fading": marked("Fading"),
}
BY_WORDS = marked("Memories were compared by their words. `mematrix semantic on` finds reworded ones too.")


def memories_of(memories: Iterable[Memory]) -> str:
    return "".join(f"{line(memory, where=place(memory))}\n" for memory in memories)


def nothing_found(*, by_meaning: bool) -> str:
    return sentences(tr("Nothing needs a decision."), None if by_meaning else tr(BY_WORDS)) + "\n"
