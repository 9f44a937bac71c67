"""What the formats with one JSON row on each line share: reading either end of a file, and reading on from a place."""

import json
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from io import BufferedIOBase, BufferedReader, FileIO
from typing import Any

from mematrix.features.sessions.transcripts.model import (
    ODD_ROW,
    ROW_BYTES,
    Reader,
    Row,
    SessionEvent,
    Transcript,
    UnreadableError,
)
from mematrix.i18n import marked, tr
from mematrix.store.disk import files

UNKNOWN_FORMAT = marked("it is in a format that Mematrix doesn't know.")
_BUFFER = 1 << 16
_FIRST_ROWS = 500  # a file that has named no folder by then is not going to
_LINE_START = 600  # bytes of a line that show what sort of row it is
_CHECKED = 2048


def text_of(content: Any) -> str:
    """A message's text, which is either a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if isinstance(part.get("text"), str) and not part.get("thought"))


def seconds(timestamp: object) -> float:
    """A row's time, or 0 if it has no believable one."""
    try:
        moment = datetime.fromisoformat(str(timestamp))
        return moment.timestamp() if 1970 < moment.year < 3000 else 0
    except ValueError:
        return 0


def parsed(line: bytes) -> Row:
    """Empty if the line is torn, or is no row."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}


@contextmanager
def opened(path: str) -> Iterator[BufferedIOBase]:
    if not path.endswith(".zst"):
        with BufferedReader(FileIO(path), _BUFFER) as file:
            yield file
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    try:
        with zstd.ZstdFile(path) as unpacked:
            yield unpacked
    except (zstd.ZstdError, EOFError):
        raise UnreadableError(tr("it is damaged.")) from None


def _lines(file: BufferedIOBase) -> Iterator[bytes]:
    """The lines, of which an overlong one is given as blank."""
    while line := file.readline(ROW_BYTES):
        if len(line) < ROW_BYTES:
            yield line
            continue
        while line and not line.endswith(b"\n"):
            line = file.readline(_BUFFER)
        yield line[-1:]


def rows_in(lines: Iterable[bytes], noise: bytes) -> Iterator[Row]:
    is_noise = re.compile(noise).search
    return (parsed(line) for line in lines if not is_noise(line, 0, _LINE_START))


def dated(rows: Iterable[Row], events_in: Callable[[Row], Iterator[SessionEvent]]) -> Iterator[SessionEvent]:
    for row in rows:
        try:
            events = list(events_in(row))
        except ODD_ROW:
            continue
        for event in events:
            event.at = seconds(row.get("timestamp"))
            yield event


class JsonLines(Reader):
    """A format says what its rows mean. Most of a file's bytes are tool results, which are never parsed."""

    # Matches near the start of a line that holds no event. Quotes inside JSON strings are escaped, so nothing that
    # was said can match it. A row that it misses is merely parsed for nothing.
    noise: bytes

    def knows(self, row: Row) -> bool:
        """Whether this row may come before the one that describes the session."""
        return False

    def describe(self, row: Row, transcript: Transcript) -> bool:
        """Fill in the id, folder and branch if this row gives them, and say whether it did."""
        raise NotImplementedError

    def describe_end(self, row: Row, transcript: Transcript) -> None:
        """Take what the last dated row knows better than the first."""

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        raise NotImplementedError

    def find(self, agent: str, path: str) -> list[Transcript]:
        status = os.stat(path)
        # Pipes and the like have no size either, so they are never opened.
        if not status.st_size:
            return []
        return [Transcript(self, agent, path, path, files.stamp(status), status.st_size)]

    def read_start(self, transcript: Transcript) -> None:
        is_known = has_rows = False
        with opened(transcript.path) as file:
            for _, line in zip(range(_FIRST_ROWS), _lines(file), strict=False):
                row = parsed(line)
                is_torn = not row and line.startswith(b"{") and b"\n" not in line and b"\r" not in line
                has_rows = has_rows or not (is_torn or line.isspace())
                with suppress(*ODD_ROW):
                    is_known = is_known or self.knows(row)
                    transcript.started = transcript.started or seconds(row.get("timestamp") or row.get("startTime"))
                    if self.describe(row, transcript):
                        return
        if has_rows and not is_known:
            raise UnreadableError(tr(UNKNOWN_FORMAT))

    def read_end(self, transcript: Transcript) -> None:
        # The file's own time is the last resort, since copying it or merely opening the session changes that.
        with open(transcript.path, "rb", buffering=0) as file:
            for window in (1 << 13, 1 << 17, 1 << 21):
                file.seek(max(transcript.size - window, 0))
                for line in reversed(file.read(window).split(b"\n")):
                    if b'"timestamp"' in line and (at := seconds((row := parsed(line)).get("timestamp"))):
                        transcript.ended = at
                        self.describe_end(row, transcript)
                        return
            transcript.ended = os.fstat(file.fileno()).st_mtime

    def lines(self, transcript: Transcript) -> Iterator[bytes]:
        """From its `position` on."""
        with opened(transcript.path) as file:
            file.seek(transcript.position)
            for line in _lines(file):
                if not line.endswith(b"\n") and not parsed(line):
                    transcript.position = file.tell() - len(line)  # the agent may be writing the rest right now
                    return
                yield line
            transcript.position = file.tell()

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        return dated(rows_in(self.lines(transcript), self.noise), self.events_in)

    def checksum(self, transcript: Transcript, position: int) -> int | None:
        with suppress(OSError), open(transcript.path, "rb") as file:
            start = file.read(min(position, _CHECKED))
            file.seek(max(position - _CHECKED, 0))
            return zlib.crc32(start + file.read(len(start)))
        return None
