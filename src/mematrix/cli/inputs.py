"""Text that a command is given in its arguments, on stdin or in a file."""

import sys

from mematrix.cli.output import warn
from mematrix.errors import UsageError
from mematrix.model.limits import MEMORY_BYTES, spell_size
from mematrix.store.disk.encoding import decode


def read_input(name: str, limit: int) -> str:
    """A file, or stdin for `-`, in whatever encoding it was saved."""
    label = "The input" if name == "-" else name
    try:
        if name == "-":
            data = sys.stdin.buffer.read(limit + 1) if sys.stdin else b""
        else:
            with open(name, "rb") as file:
                data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Could not read {label}: {error.strerror}.", remedy="Check the path.") from None
    if len(data) > limit:
        raise UsageError(f"{label} is over the limit of {spell_size(limit)}.", remedy="Split it up.")
    decoded = decode(data)
    if decoded.damaged_line:
        raise UsageError(
            f"{label}, line {decoded.damaged_line}: a byte is not valid {decoded.encoding.upper()}.",
            remedy="Nothing was saved. Save it as UTF-8 and try again.",
        )
    for notice in decoded.notices(label):
        warn(str(notice))
    return decoded.text


def text_of(words: list[str] | None) -> str | None:
    """The arguments as one text; stdin if they are `-`."""
    if words == ["-"]:
        return read_input("-", MEMORY_BYTES + len("\r\n"))
    return " ".join(words) if words else None
