"""The sizes past which Mematrix refuses, so that no input can exhaust the machine."""

from mematrix.errors import UsageError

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
    return f"{size // KIB} KiB" if size >= KIB else f"{size} bytes"


def check_text(text: str, what: str, limit: int, remedy: str = "Shorten it.") -> None:
    """Refuse text that is too long, or that no file could hold."""
    try:
        size = len(text) if len(text) > limit else len(text.encode())
    except UnicodeEncodeError:
        raise UsageError(f"{what} is not valid Unicode.", remedy="Pass it as UTF-8.", code="not-unicode") from None
    if size > limit:
        raise UsageError(f"{what} is over the limit of {spell_size(limit)}.", remedy=remedy, code="too-long")
