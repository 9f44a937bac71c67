"""The sizes past which Mematrix refuses, so that no input can exhaust the machine."""

from mematrix.errors import UsageError
from mematrix.i18n import marked, tr

KIB = 1024
MIB = 1024 * KIB

MEMORY_BYTES = 64 * KIB
QUERY_BYTES = 4 * KIB
LABEL_BYTES = 200
FILE_BYTES = 32 * MIB
FILE_LINES = 1_000_000  # each may be a memory, and a million of those just fit in 1 GB
IMPORT_BYTES = 256 * MIB
NESTING = 64
# The most that we hand an agent at once. Codex cuts the middle out of a text at about 10,000 bytes.
AGENT_BYTES = 9000


def spell_size(size: int) -> str:
    if size >= MIB:
        return f"{size // MIB} MiB"
    if size >= KIB:
        return f"{size // KIB} KiB"
    return tr("{size} bytes", size=size)


def check_text(text: str, field: str, limit: int, remedy: str = marked("Shorten it.")) -> None:
    """Refuse text that is too long, or that no file could hold. `field` is a `marked` label, and so is the remedy."""
    try:
        is_too_long = len(text) > limit or len(text.encode()) > limit
    except UnicodeEncodeError:
        cause = tr("{field}: it is not valid Unicode.", field=tr(field))
        raise UsageError(cause, remedy=tr("Pass it as UTF-8."), code="not-unicode") from None
    if is_too_long:
        cause = tr("{field}: it is over the limit of {limit}.", field=tr(field), limit=spell_size(limit))
        raise UsageError(cause, remedy=tr(remedy), code="too-long")
