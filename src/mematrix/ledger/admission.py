"""The one gate on the way in: whose words may enter a memory, and which memory may take another's place.

A memory gets more readers, or fewer, only from a command that says so, such as `edit --to` or `edit --private`.
`Writer` puts every merge and replacement through these checks, and gives a project's archive nothing but ids.
"""

from mematrix.errors import MematrixError
from mematrix.ledger.view import View
from mematrix.model.place import Audience
from mematrix.model.record import Record


def reaches(view: View, memory: Record, other: Record) -> bool:
    """Whether everyone who is told `other` is told `memory` too."""
    if other.audience is not Audience.PROJECT:
        return memory.audience is other.audience
    return memory.audience is Audience.EVERYWHERE or view.share_a_project(memory, other)


def spreads(view: View, source: Record, before: Record, after: Record) -> bool:
    """Whether a change gives something that `source` says to readers who are not told `source`."""
    is_added = (before.all_words, before.files) != (after.all_words, after.files)
    return is_added and not reaches(view, source, before)


def readers(record: Record) -> str:
    if record.is_shared:
        return "everyone with the repository"
    if record.project:
        return f"you in {record.project.name}"
    return "you in every project"


def refusal(one: Record, other: Record) -> MematrixError:
    return MematrixError(
        f"{one.id} is for {readers(one)} and {other.id} for {readers(other)}, so nothing was changed.",
        remedy="First give both the same readers, with `mematrix edit ID` and --to, --private or --everywhere. "
        "Or forget one of them.",
        code="other-audience",
    )
