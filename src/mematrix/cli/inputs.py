"""Text that a command is given in its arguments, on stdin, in a file or at a prompt."""

import sys

from mematrix.backend import decode
from mematrix.cli.output import warn
from mematrix.errors import UsageError
from mematrix.i18n import os_reason, tr
from mematrix.model.limits import MEMORY_BYTES, spell_size


def _read(name: str, most: int) -> bytes:
    if name != "-":
        with open(name, "rb") as file:
            return file.read(most)
    if not sys.stdin:
        return b""
    return sys.stdin.buffer.read(most)


def read_input(name: str, limit: int) -> str:
    """A file, or stdin for `-`, in whatever encoding it was saved."""
    label = tr("The input") if name == "-" else name
    try:
        data = _read(name, limit + 1)
    except OSError as error:
        cause = tr("Could not read {path}: {reason}.", path=label, reason=os_reason(error))
        raise UsageError(cause, remedy=tr("Check the path."), code="unreadable") from None
    if len(data) > limit:
        cause = tr("{name} is over the limit of {size}.", name=label, size=spell_size(limit))
        raise UsageError(cause, remedy=tr("Split it up."), code="too-large")
    decoded = decode(data)
    if decoded.damaged_line:
        values = {"name": label, "line": decoded.damaged_line, "encoding": decoded.encoding.upper()}
        cause = tr("{name}, line {line}: a byte is not valid {encoding}.", **values)
        raise UsageError(cause, remedy=tr("Nothing was saved. Save it as UTF-8 and try again."), code="bad-encoding")
    for notice in decoded.notices(label):
        warn(str(notice))
    return decoded.text


def agrees(question: str) -> bool:
    """Whether the person answers yes, in English or Chinese. Anything else is a no."""
    from mematrix.features.setup.table import sort_of_reply

    try:
        return sort_of_reply(input(f"{question} ")) == "yes"
    except EOFError:
        return False


def text_of(given: str | list[str] | None) -> str | None:
    """An option's value, or the arguments as one text. `-` stands for stdin."""
    if given in ("-", ["-"]):
        return read_input("-", MEMORY_BYTES + len("\r\n"))
    if isinstance(given, list):
        return " ".join(given)
    return given
