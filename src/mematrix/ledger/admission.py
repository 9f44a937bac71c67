"""The one gate on the way in: whose words may enter a memory, and which memory may take another's place.

A memory gets more readers, or fewer, only from a command that says so, such as `edit --to` or `edit --private`.
`Writer` puts every merge and replacement through these checks, and gives a project's archive nothing but ids.
"""

from mematrix.errors import MematrixError
from mematrix.i18n import tr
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
    """A label, for a list or for brackets."""
    if record.is_shared:
        return tr("everyone with the repository")
    if record.project:
        return tr("you in {project}", project=record.project.name)
    return tr("you in every project")


def refusal(one: Record, other: Record) -> MematrixError:
    cause = tr("These memories have different readers, so nothing was changed:")
    listing = "".join(f"\n  {record.id}  {readers(record)}" for record in (one, other))
    remedy = tr("Forget one, or give both the same readers: `mematrix edit ID` with --to, --private or --everywhere.")
    return MematrixError(cause + listing, remedy=remedy, code="other-audience")
