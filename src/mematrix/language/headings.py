"""What a topic or a heading says about the memories under it.

A heading gives a kind only when the whole of it is on the list here: "Rejected approaches" does, and "Rejected
payments" does not. Any other heading is shown with its lines, whatever it says. docs/format.md has the list too.
"""

import re
from collections.abc import Sequence

from mematrix.model.kinds import kind_named

PATH_JOINT = " › "  # between the headings of a path, in a memory's `section`

# These say no more than the kind does, so a memory of that kind can be shown without them.
_KIND_NAMES = {
    "rule": """rule, rules, coding rules, project rules, general rules, hard rules, ground rules, important rules,
        critical rules, 规则, 規則, 编码规则, 編碼規則, 项目规则, 專案規則, 通用规则, 通用規則, 重要规则, 重要規則""",
    "convention": """convention, conventions, coding conventions, code conventions, project conventions, guidelines,
        coding guidelines, coding standards, code style, coding style, style guide, 约定, 約定, 惯例, 慣例, 规范, 規範,
        编码规范, 編碼規範, 代码规范, 程式碼規範, 开发规范, 開發規範, 代码风格, 程式碼風格""",
    "decision": """decision, decisions, key decisions, design decisions, technical decisions, architecture decisions,
        architectural decisions, decision log, 决策, 決策, 决定, 決定, 架构决策, 架構決策, 技术决策, 技術決策,
        设计决策, 設計決策, 决策记录, 決策記錄""",
    "rejected": """rejected, tried and rejected, rejected approaches, rejected alternatives, rejected options,
        rejected ideas, abandoned approaches, failed approaches, dead ends, 已否决, 已否決, 否决的方案, 否決的方案,
        被否决的方案, 被否決的方案, 已否决的方案, 已否決的方案, 放弃的方案, 放棄的方案, 已放弃的方案, 已放棄的方案""",
    "bug": """bugs, known bugs, known issues, pitfalls, common pitfalls, known pitfalls, gotchas, troubleshooting,
        坑, 踩坑, 踩过的坑, 踩過的坑, 踩坑记录, 踩坑記錄, 已知问题, 已知問題, 故障排查, 故障排除, 疑難排解""",
    "preference": "preferences, my preferences, user preferences, 偏好, 喜好, 我的偏好, 个人偏好, 個人偏好, 用户偏好",
}
# These make rules of their lines too, but the lines would mean the opposite without them.
_PROHIBITIONS = """never, never do, never do this, never do these, don't, don'ts, do not, must not, forbidden,
    prohibited, 禁止, 严禁, 嚴禁, 禁止事项, 禁止事項, 不要, 不要做"""

_NUMBERING = r"^(?:\d+(?:\.\d+)+[.)、]?|\d+[.)、]|\d |[(（][\d一二三四五六七八九十]+[)）]|[一二三四五六七八九十]+、)"


def _listed(titles: str) -> list[str]:
    return [title.strip() for title in titles.split(",")]


_NAMED_KINDS = {title: kind for kind, titles in _KIND_NAMES.items() for title in _listed(titles)}
_HEADING_KINDS = _NAMED_KINDS | dict.fromkeys(_listed(_PROHIBITIONS), "rule")


def _plain(title: str) -> str:
    """A heading without its case, numbering, emphasis and closing colon."""
    title = title.lower().replace("’", "'").replace("*", "").strip("_ ")
    if title and not title[0].islower():
        title = re.sub(_NUMBERING, "", title)
    return " ".join(title.strip("_:： ").split())


def kind_of_heading(title: str) -> str | None:
    """The kind that a heading gives to its lines. Keep the heading with them all the same: it may be "Never"."""
    return _HEADING_KINDS.get(_plain(title))


def kind_under(titles: Sequence[str]) -> str | None:
    """The kind that a path of headings gives, outermost first. The nearest heading that gives one decides."""
    for title in reversed(titles):
        if kind := kind_of_heading(title):
            return kind
    return None


def only_names(title: str, kind: str) -> bool:
    """Whether a heading says nothing but that its lines are of this kind."""
    plain = _plain(title)
    return _NAMED_KINDS.get(plain) == kind or plain == kind_named(kind).title.lower()


def telling_titles(section: str, kind: str) -> list[str]:
    """The headings that must be shown with a memory of this kind: all but those that only name the kind."""
    return [title for title in section.split(PATH_JOINT) if title and not only_names(title, kind)]


_TOPIC_KINDS = {
    "preferences": "preference",
    "architecture": "decision",
    "conventions": "convention",
    "troubleshooting": "bug",
    "state": "state",
}
_CUES = (
    ("rejected", ("reject", "dead end", "abandon", "dropped", "否决", "否決", "放弃", "放棄", "弃用", "走不通")),
    ("rule", ("rule", "must", "never", "mandatory", "规则", "規則", "必须", "必須", "禁止")),
    ("bug", ("bug", "pitfall", "gotcha", "troubleshoot", "known issue", "坑", "故障", "排错", "常见问题")),
    ("decision", ("decision", "architecture", "决策", "決策", "决定", "決定", "架构", "架構")),
    ("preference", ("preference", "偏好", "喜好")),
    ("convention", ("convention", "guideline", "style", "standard", "约定", "約定", "规范", "規範", "风格")),
)
_REVERSING = (*_CUES[0][1], "never", "don't", "do not", "avoid", "deprecated", "不要", "禁止", "避免", "废弃", "廢棄")
# These set a condition only at the start of a title: "For admins", but not "Tips for reviewers".
_OPENS_CONDITION = (
    "if ", "when", "unless ", "except", "before", "after", "until ", "during ", "while ", "without ", "for ", "on ",
    "no ", "old ",
)  # fmt: skip
_CONDITIONS = (
    "only ", "(for ", "(if ", "(when ", "not ", "bad ", "wrong", "incorrect", "anti pattern", "antipattern",
    "forbidden", "prohibited", "legacy", "obsolete", "outdated", "superseded", "alternatives", "considered", "mistake",
    "out of scope", "non goal", "todo", "planned", "❌", "🚫", "⛔",
    "如果", "若", "仅", "僅", "只", "除非", "时 ", "時 ", "前 ", "后 ", "後 ", "期间", "情况", "适用", "不", "勿", "别",
    "严禁", "错误", "反例", "反模式", "旧", "待办",
    "stop doing", "stop using", "blacklist", "blocklist", "denylist", "red line", "taboo", "banned", "off limits",
    "ask before", "ask me before", "ask first", "ask me first", "check with", "confirm before", "needs approval",
    "need approval", "requires approval", "require approval", "approval required", "needs permission",
    "红线", "紅線", "禁忌", "黑名单", "黑名單", "禁区", "雷区", "禁用", "慎用", "征得", "先问", "需要确认", "需确认",
    "需要批准", "需要审批", "需审批",
)  # fmt: skip
_BOTH_WAYS = ("must and must not", "do's and don", "dos and don", "do and don")


def _has_cue(title: str, cues: tuple[str, ...]) -> bool:
    title = f" {title.lower()}".replace("-", " ").replace("’", "'")
    # An English cue must start a word: "debug" is no bug.
    return any((f" {cue}" if cue.isascii() else cue) in title for cue in cues)


def suggested_kind(title: str) -> str | None:
    return next((kind for kind, cues in _CUES if _has_cue(title, cues)), None)


def reverses(title: str) -> bool:
    """Whether a line under this heading means its opposite, as under "Rejected" or "Never do these"."""
    return _has_cue(title, _REVERSING)


def governs(title: str) -> bool:
    """Whether a line would be untrue without this heading, because it negates the line or sets a condition."""
    plain = f"{title.lower()} ".replace("’", "'").lstrip("0123456789.)*_ ")
    if any(words in plain for words in _BOTH_WAYS) or plain.startswith(("mandatory", "required")):
        return False
    return reverses(title) or plain.startswith(_OPENS_CONDITION) or _has_cue(plain, _CONDITIONS)


def says_rejected(text: str) -> bool:
    """Whether a rejected approach says so itself, in its first word."""
    return text[:8].lower().startswith(("rejected", "否决", "已否决", "否決", "已否決"))


def usual_kind(place: str) -> str:
    scope, _, topic = place.partition("/")
    if scope == "timeline":
        return "note"
    return _TOPIC_KINDS.get(topic.lower()) or kind_of_heading(topic.replace("-", " ").replace("_", " ")) or "fact"
