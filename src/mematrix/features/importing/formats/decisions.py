"""Architecture decision records, as adr-tools and MADR lay them out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import PurePath

from mematrix.features.importing.formats.front import Front
from mematrix.features.importing.formats.names import day_in, is_instructions
from mematrix.features.importing.formats.outline import Block, Section, joined
from mematrix.features.importing.formats.reading import LONGEST_TITLE, Entry
from mematrix.features.importing.formats.units import COMFORTABLE, pieces
from mematrix.language.words import STOP_WORDS

_PARTS = {
    "decision": r"(?:the )?decision(?: outcome)?|outcome|(?:最终)?[决決][策定](?:结果|内容)?",
    "status": r"status|状态|狀態",
    "date": r"date|日期",
    "about": r"meta ?data|(?:document |record )?info(?:rmation)?|元数据|(?:基本|文档|元)信息",
    "reason": r"rationale|justification|reasons?|理由|决策理由",
    "context": r"context.*|background|problem(?: statement)?|背景.*|上下文",
    "options": r"(?:considered )?(?:options|alternatives)(?: considered)?|pros and cons.*|(?:备选|候选|考虑的)方案",
}
_NAME = r"[*_ ]*(?:decision |current |决策|当前)?(status|date|状态|狀態|日期)[*_ ]*"
_FIELD = re.compile(rf"(?im)^(?:> ?)?{_NAME}[:：][*_ ]*(.+)$")
_CHOSEN = re.compile(r"(?is)chosen option:\s*(.+?)(?:,?\s+because\b:?\s*(.*))?")
_ACCEPTED = r"(?i)\W*(?:accepted|approved|adopted|implemented|decided|done|active|已?(?:接受|采纳|通过))?\W*"
_IN_PART = r"(?i)\bpart(?:ly|ially)\b|部分"
_FALLEN = (
    r"(?i)super[sc]eded|rejected|declined|deprecated|obsolete|withdrawn|abandoned|replaced by|reverted|retired"
    r"|cancell?ed|dropped|discarded|denied|refused|revoked|rescinded|overturned|outdated|rolled back|\binactive"
    r"|(?:^\W*|; )(?:not|never|no longer|won['’]?t|will not)\b|\b(?:un|dis)(?:accepted|approved)"
    r"|[废廢]弃|廢棄|弃用|拒绝|否[决決]|被.*(?:取代|替代)|已(?:取代|替代)"
    r"|[不未]予?被?(?:接受|采[纳用]|採[納用]|通[过過]|批准)|不再|[作廢]废|废[止除]|驳回|撤[回销]|取消|放弃|失效|过时"
)
_OPEN = r"(?i)\W*(?:proposed|draft|pending|on hold|open|deferred|postponed|(?:in|under) (?:review|discussion))"
_OPEN += r"|\W*(?:undecided|tbd|wip|rfc|awaiting|提[议案]|草[案稿]|待|[讨评][论审]中|搁置)"
_NOT_YET = r"(?i)\W*(?:not (?:yet|decided|final|reviewed)\b|not \w+ yet\b|[尚暂还]未|未[决定])"


def _part(section: Section) -> str:
    title = re.sub(r"^[\W\d]+|\W+$", "", section.title[:LONGEST_TITLE].lower())
    return next((name for name, pattern in _PARTS.items() if re.fullmatch(pattern, title)), "")


def _unlinked(text: str) -> str:
    return " ".join(re.sub(r"\[([^\]\n]*)\]\([^)\n]*\)", r"\1", text).replace("**", "").split())


def decision_entries(outline: Section, front: Front, path: PurePath, now: datetime) -> list[Entry] | None:
    """The decision with its reason, the options that lost, and the background. None if this is no decision record."""
    top, sections = outline, outline.sections
    preamble = [part for part in outline.parts if isinstance(part, Block)]
    if sections and not _part(sections[0]):  # the record's title
        top, sections = sections[0], [*sections[0].sections, *sections[1:]]
        preamble += (part for part in top.parts if isinstance(part, Block))
    parts = {_part(section): section for section in reversed(sections)}
    if "decision" not in parts or is_instructions(path) or sum(_part(one) == "decision" for one in sections) > 1:
        return None
    about = parts.get("about", Section("", 0))
    fields = {name: front.fields.get(name, "") for name in ("status", "date")}
    preamble = [_without_fields(block, fields) for block in (*preamble, *about.blocks())]
    for name in sorted(fields.keys() & parts.keys()):
        tables = [block for block in parts[name].blocks() if _untabled(block.text) != block.text]
        said = [block.text for block in parts[name].blocks() if block not in tables]
        preamble += (_without_fields(block, fields) for block in tables)
        if tables:
            said.insert(0, fields[name])
        fields[name] = "; ".join(filter(None, said)) or fields[name]
    preamble = [block for block in preamble if block.text]
    is_numbered = re.match(r"(?i)(?:adr[-_ ]?)?\d{1,4}[-_ ](?!\d)|adr\b", path.name)
    is_laid_out = "context" in parts and (is_numbered or "options" in parts)
    if not (fields["status"] or is_laid_out or (is_numbered and not day_in(path.stem)[0])):
        return None
    if "template" in path.name.lower():
        return []
    if not (decided := list(parts["decision"].blocks())):
        return None
    title = (top.title or front.title or path.stem)[:LONGEST_TITLE]
    title = re.sub(r"^(\d+)\. ", r"ADR \1: ", title)
    day = day_in(fields["date"])[0] or day_in(path.stem)[0] or day_in(front.fields.get("created", ""))[0]
    base = Entry("", top.line or 1, tags=front.tags)
    if day:
        base.at = datetime.combine(day, time(), now.tzinfo)
    return list(_Decision(title, _unlinked(fields["status"]), base).entries(decided, parts, sections, preamble))


def _without_fields(block: Block, fields: dict[str, str]) -> Block:
    text = _untabled(block.text)
    for name, value in _FIELD.findall(text):
        fields["date" if name.lower() in ("date", "日期") else "status"] = value
    return replace(block, text=_FIELD.sub("", text).strip())


def _untabled(text: str) -> str:
    """A table that names the status or the date, along its top or down its side, as lines of `Name: value`."""
    lines = [line for line in text.split("\n") if not re.fullmatch(r"[\s|:-]*", line)]
    if not lines or len(lines) > 64 or not all("|" in line for line in lines):
        return text
    rows = [[cell.strip(" *_:：") for cell in line.strip().strip("|").split("|")] for line in lines]

    def names(cells: Sequence[str]) -> int:
        return sum(bool(re.fullmatch(_NAME, cell, re.IGNORECASE)) for cell in cells)

    on_top, at_side = names(rows[0]), names([row[0] for row in rows])
    is_value_beside = len(rows[0]) == 2 and any(re.match(one, rows[0][1]) for one in (_FALLEN, _OPEN, _ACCEPTED + "$"))
    if at_side > on_top or (at_side and is_value_beside):
        is_header = re.fullmatch(r"(?i)field|key|item|property|attribute|字段|项目?|属性|", rows[0][0])
        return "\n".join(f"{row[0]}: {' '.join(row[1:])}" for row in rows[bool(is_header) :] if any(row[1:]))
    if not on_top or len(rows) < 2:
        return text
    # Several rows are the record's history, of which the latest holds.
    *earlier, latest = sorted(rows[1:], key=lambda row: max(day_in(cell)[0] or date.min for cell in row))
    said = [f"{name}: {value}" for name, value in zip(rows[0], latest, strict=False) if value]
    return "\n".join((*said, *(f"Earlier: {', '.join(filter(None, row))}" for row in earlier)))


def _opening(blocks: Sequence[Block], most: int) -> tuple[list[Block], list[Block]]:
    """The first blocks, up to about this size, and the rest. A line is never parted from what it introduces."""
    end = len(next(pieces(blocks, most), ()))
    while 0 < end < len(blocks) and (blocks[end].sort in ("item", "step") or blocks[end - 1].text.endswith(":")):
        end += 1
    end = min(end, len(next(pieces(blocks, 16 * COMFORTABLE), ())))
    return list(blocks[:end]), list(blocks[end:])


class _Decision:
    def __init__(self, title: str, status: str, base: Entry) -> None:
        self.base, self.kind = base, "decision"
        # Whatever is not plainly accepted says so first, in each of the record's memories.
        self.title = title
        if re.search(_IN_PART, status):
            self.title = f"{title} ({status})"
        elif re.match(_NOT_YET, status):
            self.kind, self.title = "note", f"{title} (not decided: {status})"
        elif re.search(_FALLEN, re.sub(r"(?i)\b(?:super[sc]edes|amend(?:s|ed by)|replaces) [^;]*", "", status)):
            self.kind, self.title = "rejected", f"{title} (not in force: {status})"
        elif re.match(_OPEN, status):
            self.kind, self.title = "note", f"{title} (not decided: {status})"
        elif not re.fullmatch(_ACCEPTED, status):
            self.title = f"{title} ({status})"

    def entries(
        self, decided: list[Block], parts: dict[str, Section], sections: list[Section], preamble: list[Block]
    ) -> Iterator[Entry]:
        used = [parts[name] for name in ("decision", "status", "date", "about") if name in parts]
        choice = ""
        reason: list[Block] = []
        if chosen := _CHOSEN.fullmatch(decided[0].text):
            choice, lead = chosen[1], replace(decided[0], text=chosen[2] or "")
            said = [replace(decided[0], text=f"Chosen option: {choice}")]
            rest = decided[1:]
            if chosen[2] is not None:
                reason, rest = _opening([lead, *rest], 1)
        else:
            said, rest = _opening(decided, COMFORTABLE)
        left = [*preamble, *rest]
        # "It comes out best (see below)" is no reason to someone who has only this memory.
        is_given = reason and "below" not in reason[0].text
        if not is_given and (why := parts.get("reason") or parts.get("context")):
            opening, more = _opening(list(why.blocks()), COMFORTABLE // 2)
            reason += opening
            used.append(why)
            if more:
                left += (Block("text", why.line, f"{why.title} (continued):"), *more)
        gap = " — " if said[0].sort == "text" else ":\n\n"
        yield replace(self.base, text=self.title + gap + joined(said), reason=joined(reason).strip(), kind=self.kind)
        others = [section for section in sections if not any(section is one for one in used)]
        options = [section for section in others if _part(section) == "options"]
        if self.kind == "decision" and (lost := _losers(options, choice, joined(decided))):
            yield replace(self.base, text=f"{'; '.join(lost)} (for: {self.title})", kind="rejected")
        left += Section("", 0, [*others]).blocks()
        for piece in pieces(left):
            text = f"Background to {self.title}:\n\n{joined(piece)}"
            yield replace(self.base, text=text, kind="note", line=piece[0].line)


def _losers(options: list[Section], choice: str, decision: str) -> list[str]:
    """The names of the options other than the chosen one. None, if it is unclear which that is."""

    def key(name: str) -> str:
        return " ".join(re.findall(r"\w+", _unlinked(name).lower()))

    if not options:
        return []
    first = options[0]
    names = [one.title for one in first.sections] or [
        one.text for one in first.blocks() if one.sort in ("item", "step")
    ]
    names = [_unlinked(name.partition("\n")[0])[:LONGEST_TITLE] for name in names[:32]]
    if not choice:
        names_a_winner = re.search(r"(?i)chosen|selected|✅", " ".join(names))
        if names_a_winner or "alternatives" not in first.title.lower():
            return []
        # Authors list the winner among the alternatives too, so one that the decision mentions gets no verdict.
        mentioned = set(key(decision).split()) - STOP_WORDS
        return [name for name in names if mentioned.isdisjoint(key(name).split())]
    won = [name for name in names if key(name) == key(choice)]
    # A choice that only mentions an option may well be against it: "No JWT".
    won = won or [name for name in names if key(name).startswith(f"{key(choice)} ")]
    if not won:
        return []
    return [name for name in names if name not in won]
