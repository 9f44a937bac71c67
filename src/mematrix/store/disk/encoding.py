"""Turning bytes into text, and back in the same encoding.

chardet takes over a tenth of a second to load, so a file's encoding is kept until its bytes change: in the index for a
memory file, and by `keep_encoding` for any other.
"""

import codecs
import os
import zlib
from contextlib import suppress
from dataclasses import dataclass

from mematrix.errors import Problem
from mematrix.store.disk.folders import cache_folder

_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp932", "cp949",
    "cp1252",
)  # fmt: skip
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
        return "\r\n" if feed == carriage + 1 else "\r"

    @property
    def readable(self) -> str:
        """The text with U+FFFD for each invalid byte."""
        return self.text.encode(errors="surrogateescape").decode(errors="replace") if self.damaged_line else self.text

    def notices(self, path: str) -> list[Problem]:
        """Names a legacy code page, because that is a guess."""
        cause = f"it was read as {self.encoding.upper()}, which is a guess."
        remedy = "Check that its text is right, and save it as UTF-8."
        return [] if self.encoding.startswith("utf") else [Problem("encoding", cause, remedy, path)]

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


def _sample(data: bytes) -> bytes:
    """The lines that speak for a file, which others may have added to in another encoding.

    ASCII lines say nothing, and enough of them make a little GBK pass for Windows-1252. PowerShell's >> adds UTF-16
    to any file. Our own lines are always in the file's encoding, so one pasted byte must not outvote them.
    """
    if b"\0" in data[:4]:
        return data
    lines = [line for line in data.splitlines(keepends=True) if not line.isascii() and b"\0" not in line]
    ours = [line for line in lines if b"<!-- mem " in line]
    return b"".join(ours if 2 * len(ours) >= len(lines) else lines)


def detect(data: bytes) -> str:
    import chardet

    lines = _sample(data)
    found = chardet.detect(
        lines, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False, max_bytes=len(lines) + 1
    )
    # chardet names no encoding for what looks binary.
    return name if (name := found["encoding"]) and name != "ascii" else "utf-8"


def decode(data: bytes, encoding: str = "") -> Decoded:
    """The text of any bytes. Give the `encoding` if it is known."""
    encoding = encoding or detect(data)
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", encoding))
    body = data[len(mark) :]
    try:
        return Decoded(body.decode(encoding), encoding, mark)
    except UnicodeDecodeError as error:
        line = body[: error.start].decode(encoding).count("\n") + 1
    return Decoded(body.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace"), encoding, mark, line)


def _note_path(path: str) -> str:
    return os.path.join(cache_folder(), "encodings", f"{zlib.crc32(os.fsencode(path)):08x}")


def keep_encoding(path: str, data: bytes, encoding: str) -> None:
    """Note in the cache folder which encoding a file has, for as long as it holds these bytes."""
    with suppress(OSError):
        os.makedirs(cache_folder(), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(note := _note_path(path)), exist_ok=True)
        with open(note, "wb") as file:
            file.write(f"{encoding} {len(data)} {zlib.crc32(data):08x}".encode())


def decode_file(path: str, data: bytes) -> Decoded:
    """The text of a file that no index covers, such as a README, config.toml or a context file."""
    with suppress(OSError, ValueError, LookupError), open(_note_path(path), "rb") as file:
        encoding, _, contents = file.read(64).decode().partition(" ")
        if contents == f"{len(data)} {zlib.crc32(data):08x}":
            return decode(data, encoding)
    decoded = decode(data)
    keep_encoding(path, data, decoded.encoding)
    return decoded
