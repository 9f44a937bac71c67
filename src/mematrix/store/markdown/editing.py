"""Swapping blocks in a file's text, so that the blocks around them still read as they did."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime

from mematrix.i18n import marked
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.store.disk.encoding import Decoded
from mematrix.store.disk.files import refusal
from mematrix.store.markdown.blocks import iter_lines
from mematrix.store.markdown.document import Document, parse, render

# What may be left in a block's place so that its neighbours don't join, the smallest first.
FILLERS = ("", "\n", "<!-- -->\n", "\n<!-- -->\n")


class Editing:
    def __init__(self, decoded: Decoded, path: str, place: Place, now: datetime) -> None:
        self.decoded, self.path, self.place, self.now = decoded, path, place, now
        self.document = self._parse(decoded)

    def _parse(self, decoded: Decoded) -> Document:
        return parse(decoded.readable, self.path, self.place, self.now)

    def spliced(self, changes: Mapping[int, Record | None], on_real_lines: Callable[[Record, Record], bool]) -> str:
        """The text with the block at each of these lines swapped or gone. `on_real_lines` is given the new and old."""
        records, text = self.document.records, self.decoded.text
        is_all_ours = all(record.signed for record in records) and not self.document.cut_short
        if is_all_ours and not text.startswith(("---", "// ")) and "\n// " not in text:
            return self._spliced(changes, on_real_lines, "")
        wanted = [record for old in records if (record := changes.get(old.line, old))]
        regrouped = []
        for filler in FILLERS:
            text = self._spliced(changes, on_real_lines, filler)
            found = self._parse(Decoded(text, damaged_line=self.decoded.damaged_line)).records
            if list(map(_wording, found)) == list(map(_wording, wanted)):
                return text
            # Removing a bare line may make the others read as one paragraph, or as several. Their words are the same.
            if " ".join(map(_wording, found)) == " ".join(map(_wording, wanted)):
                regrouped.append(text)
        if regrouped:
            return regrouped[0]
        cause = marked("the lines around this would read differently, so it was left as is.")
        raise refusal(self.path, cause, marked("Make the change in an editor."), min(changes))

    def _spliced(
        self, changes: Mapping[int, Record | None], on_real_lines: Callable[[Record, Record], bool], filler: str
    ) -> str:
        lines = list(iter_lines(self.decoded.text))
        closed_at = 0  # the last line of a signed item or a filler, which nothing can join onto
        for old in self.document.records:
            if old.line not in changes:
                closed_at = old.end if old.signed else 0
                continue
            item = ""
            if new := changes[old.line]:
                item = self._item(lines[old.line - 1 : old.end], old, new, on_real_lines(new, old))
            closer = self.document.cut_short.get(old.line)
            if filler and closer:
                item = f"{closer}\n{filler}{item}"
            elif not 0 < closed_at == old.line - 1:
                item = filler + item
            lines[old.line - 1 : old.end] = [self.decoded.fit(item), *[""] * (old.end - old.line)]
            closed_at = old.end
        return "".join(lines)

    def _item(self, lines: list[str], old: Record, new: Record, several_lines: bool) -> str:
        if self.decoded.damaged_line and re.search("[\udc80-\udcff]", "".join(lines)):
            cause = marked("this memory holds a byte that is not valid UTF-8, so it was left as is.")
            raise refusal(self.path, cause, marked("Mend the line in an editor first."), old.line)
        item = render(new, several_lines=several_lines)
        marker = re.match(r"[ \t]*(?:[-*+]|\d{1,9}[.)]) ", lines[0])
        if marker and item.count("\n") == 1:
            return marker[0] + item[2:]
        return item


def _wording(record: Record) -> str:
    """What must stay the same in a block. Its spacing may change, and a fence that was left open may be closed."""
    words = " ".join(
        f"{record.key and f'{record.key}:'} {record.text} {record.reason}".replace("：", ": ").split()
    ).rstrip("`~ ")
    return f"\0{record.id} {words}" if record.signed else words
