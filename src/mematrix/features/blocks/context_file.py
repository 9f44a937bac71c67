"""One context file: putting the block in and taking it out, with every other byte left as it is."""

import os
from contextlib import suppress
from dataclasses import dataclass

from mematrix.errors import Problem, StorageError
from mematrix.i18n import marked, sentences, tr
from mematrix.language.protocol import END, START
from mematrix.store.disk import files
from mematrix.store.disk.encoding import Decoded, decode, detect
from mematrix.store.markdown.markers import MarkerError, find_block, lines_of, open_fence

# Cursor applies a rule file to every request only if its header says so.
_RULE_HEADER = "---\ndescription: Project memory, from Mematrix\nalwaysApply: true\n---\n\n"
_NOTE = " added="
_RESAVE = marked("Save it as UTF-8, then sync again.")


def file_error(path: str, cause: str, remedy: str = "") -> StorageError:
    return StorageError.of(Problem("not-synced", sentences(cause, tr("The file was left as is.")), remedy, path))


def marker_error(path: str, error: MarkerError) -> StorageError:
    return StorageError.of(Problem("not-synced", tr(error.cause), tr(error.remedy), path, error.line))


@dataclass(frozen=True, slots=True)
class ContextFile:
    path: str
    data: bytes
    status: os.stat_result | None  # None if there is no such file
    decoded: Decoded
    above: list[str]  # all its lines, if it has no block
    block: list[str]  # with its two markers
    below: list[str]

    @staticmethod
    def read(path: str) -> "ContextFile":
        """Raises StorageError if it can't be read, or if its markers don't make one block."""
        try:
            data, status = files.read(path)
        except FileNotFoundError:
            return ContextFile(path, b"", None, Decoded(""), [], [], [])
        # Agents read these files as UTF-8, so nearly all are. Every save to a workspace comes here, and must be quick.
        decoded = decode(data, "utf-8")
        if decoded.damaged_line or "\0" in decoded.text:
            # Our block is left out of the guess, or writing it could change how the file is read the next time.
            above, _, rest = data.partition(START.encode())
            around = above + rest.partition(END.encode())[2]
            decoded = decode(data, detect(data if around.isascii() else around))
        lines = lines_of(decoded.text)
        try:
            start, end = find_block(lines) or (len(lines), len(lines))
        except MarkerError as error:
            raise marker_error(path, error) from None
        return ContextFile(path, data, status, decoded, lines[:start], lines[start : end + 1], lines[end + 1 :])

    @property
    def outside(self) -> list[str]:
        return self.above + self.below

    @property
    def added(self) -> list[str]:
        """What came with the block, as its start marker notes: file, pointer, eol, fence or gap."""
        return "".join(self.block[:1]).partition(_NOTE)[2].partition(" ")[0].split(",")

    @property
    def _newline(self) -> str:
        marker = "".join(self.block[:1])
        return marker[len(marker.rstrip("\r\n")) :] or self.decoded.newline

    def with_block(self, body: str, *, has_pointer: bool = False) -> str:
        """The text with this body between the markers, which go at the end if there are none."""
        newline = self._newline
        body = f"\n{body}".replace("\n", newline)
        if self.block:
            return "".join((*self.above, self.block[0], body, self.block[-1], *self.below))
        leads = self._leads()
        if has_pointer:
            leads["pointer"] = ""
        note = _NOTE + ",".join(leads) if leads else ""
        lead = "".join(leads.values()).replace("\n", newline)
        return f"{self.decoded.text}{lead}{START}{note} -->{newline}{body}{END} -->{newline}"

    def _leads(self) -> dict[str, str]:
        """What must come before a new block for it to stand on its own."""
        if not self.status:
            return {"file": _RULE_HEADER if self.path.endswith(".mdc") else ""}
        if not self.above:
            return {}
        closer = open_fence(self.above)
        leads = {}
        if self.above[-1][-1] not in "\r\n":
            leads["eol"] = "\n"
        if closer:
            leads["fence"] = f"{closer}\n"
        if closer or self.above[-1].strip():
            leads["gap"] = "\n"
        return leads

    def without_block(self) -> str | None:
        """The text as it was before it had a block, or None if there was no file."""
        newline, added = self._newline, self.added
        before, after = "".join(self.above), "".join(self.below)
        if "file" in added and (before + after).split() in ([], _RULE_HEADER.split()):
            return None
        if "gap" in added and before.removesuffix(newline).endswith(("\n", "\r")):
            before = before.removesuffix(newline)
        *rest, last = lines_of(before) or [""]
        if "fence" in added and not after and (closer := open_fence(rest)) and last.rstrip("\r\n") == closer:
            before = "".join(rest)
        if "eol" in added and not after:
            return before.removesuffix(newline)
        return before + after

    def encode(self, text: str) -> bytes:
        """`text` in the file's own encoding. Refused if that would change bytes that are not ours."""
        name = self.decoded.encoding.upper()
        try:
            data = self.decoded.encode(text)
            if self.decoded.encode(self.decoded.text) == self.data:
                return data
            cause = tr("some of its bytes are not sound {encoding}.", encoding=name)
        except UnicodeEncodeError as error:
            sign = repr(error.object[error.start])
            cause = tr("its encoding, {encoding}, can't hold {sign}.", encoding=name, sign=sign)
        raise file_error(self.path, cause, tr(_RESAVE))

    def check_readable(self, text: str) -> None:
        """Refuse a text in which the next sync, or an agent, would not find the block."""
        if not self.block and "\0" in self.decoded.text:
            raise file_error(self.path, tr("its encoding is in doubt."), tr(_RESAVE))
        with suppress(MarkerError):
            if find_block(lines_of(text)):
                return
        cause = tr("a code fence above the memory block is never closed.")
        raise file_error(self.path, cause, tr("Close the fence, then sync again."))

    def write(self, data: bytes | None, *, is_shared: bool) -> None:
        """Swap in new bytes, or with None delete the file, unless another program has changed it meanwhile."""
        if data is not None:
            files.replace(self.path, data, was=self.status, is_new=not self.status, is_shared=is_shared)
            return
        files.check_writable(self.path)
        if self.status:
            files.remove(os.path.realpath(self.path), was=self.status)
