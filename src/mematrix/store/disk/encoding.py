"""Turning bytes into text, and back in the same encoding.

chardet is slow to load. So the index keeps each memory file's encoding, and a caller that knows one passes it on.
"""

import codecs
from dataclasses import dataclass

from mematrix.errors import Problem
from mematrix.i18n import marked

_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp932", "cp949",
    "cp1252",
)  # fmt: skip
# A file is written back with the byte order mark that it had, and chardet does not say which that was.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Windows' own code pages, which hold fewer characters than the encodings that they are read as.
_WINDOWS_PAGES = {"gb18030": "gbk", "big5hkscs": "cp950"}


@dataclass(eq=False, repr=False)
class Decoded:
    text: str  # in UTF-8, an invalid byte stands as a lone surrogate, and is written back as it was
    encoding: str = "utf-8"
    mark: bytes = b""  # the byte order mark
    damaged_line: int = 0  # the line of the first invalid byte

    @property
    def newline(self) -> str:
        """The line end that the file uses first."""
        feed, carriage = self.text.find("\n"), self.text.find("\r")
        if carriage < 0 or 0 <= feed < carriage:
            return "\n"
        if feed == carriage + 1:
            return "\r\n"
        return "\r"

    @property
    def readable(self) -> str:
        """The text with U+FFFD for each invalid byte."""
        if not self.damaged_line:
            return self.text
        return self.text.encode(errors="surrogateescape").decode(errors="replace")

    def notices(self, path: str) -> list[Problem]:
        """Names a legacy code page, because that is a guess."""
        if self.encoding.startswith("utf"):
            return []
        cause = marked("it was read as {encoding}, which is a guess.")
        remedy = marked("Check that its text is right, and save it as UTF-8.")
        return [Problem("encoding", cause, remedy, path, encoding=self.encoding.upper())]

    def fit(self, items: str) -> str:
        """Our items in the file's line ends, with a character reference for whatever its code page lacks."""
        items = items.replace("\n", self.newline)
        if self.encoding.startswith("utf"):
            return items
        page = _WINDOWS_PAGES.get(self.encoding, self.encoding)
        # A code page may take a character and give back a look-alike.
        return "".join(
            char if char.encode(self.encoding, "ignore").decode(page, "ignore") == char else f"&#{ord(char)};"
            for char in items
        )

    def encode(self, text: str) -> bytes:
        """`text` as a whole file in this encoding. Raises UnicodeEncodeError if the encoding can't hold it."""
        return self.mark + text.encode(self.encoding, "surrogateescape")


def detect(data: bytes) -> str:
    """A guess. A few GBK or Big5 characters may read as Korean, and UTF-8 with one broken byte as Windows-1252."""
    import chardet

    if b"\0" not in data[:4]:  # UTF-16 and UTF-32 can't be split into lines before they are decoded
        data = _telling_lines(data)
    found = chardet.detect(
        data, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False, max_bytes=len(data) + 1
    )
    # chardet names no encoding for what looks binary.
    if found["encoding"] in (None, "ascii"):
        return "utf-8"
    return str(found["encoding"])


def _telling_lines(data: bytes) -> bytes:
    """The lines that show a file's encoding.

    ASCII lines are left out, because enough of them make a little GBK pass for Windows-1252. So is the UTF-16 that
    PowerShell's >> adds to any file. If we wrote most of the rest, only our lines count: given one pasted byte that
    is not UTF-8, chardet would take the whole file for Windows-1252 and garble every memory in it.
    """
    lines = [line for line in data.splitlines(keepends=True) if not line.isascii() and b"\0" not in line]
    ours = [line for line in lines if b"<!-- mem " in line]
    return b"".join(ours if 2 * len(ours) >= len(lines) else lines)


def decode(data: bytes, encoding: str = "") -> Decoded:
    """The text of any bytes. Give the `encoding` if it is known. A byte order mark overrules it."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", encoding))
    encoding = encoding or detect(data)
    body = data[len(mark) :]
    try:
        return Decoded(body.decode(encoding), encoding, mark)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding).count("\n") + 1
    return Decoded(body.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace"), encoding, mark, line)
