"""What a topic or a heading says about the memories under it.

A heading gives a kind only when the whole of it is on the list here: "Rejected approaches" does, and "Rejected
payments" does not. Any other heading is shown with its lines, whatever it says.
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
_CROSSES = "❌🚫⛔✗✘👎"  # These may reverse a heading, so one that has them is always shown.
_DECORATION = rf"[^\w\x00-\x7f{_CROSSES}？]"  # emoji and wide brackets


def _listed(titles: str) -> list[str]:
    return [title.strip() for title in titles.split(",")]


_NAMED_KINDS = {title: kind for kind, titles in _KIND_NAMES.items() for title in _listed(titles)}
_HEADING_KINDS = _NAMED_KINDS | dict.fromkeys(_listed(_PROHIBITIONS), "rule")
# Topics of our own whose names give a kind, though the same word as a heading does not.
_TOPIC_KINDS = {"architecture": "decision", "state": "state"}


def _plain(title: str) -> str:
    """A heading without its case, numbering, emphasis, decoration and closing colon."""
    title = title.lower().replace("’", "'").replace("*", "").strip("_ ")
    if title and not title[0].islower():
        title = re.sub(_NUMBERING, "", title)
    if not title.isascii():
        title = re.sub(_DECORATION, " ", title)
    return " ".join(title.strip("_:： ").split())


def kind_of_heading(title: str) -> str | None:
    """The kind that a heading gives to its lines. Keep the heading with them all the same: it may be "Never"."""
    return _HEADING_KINDS.get(_plain(title).strip(f"{_CROSSES} "))


def kind_under(titles: Sequence[str], *, is_remark: bool = False) -> str | None:
    """The kind that a path of headings gives, outermost first. The nearest heading that gives one decides.

    A remark is a paragraph that follows a list.
    """
    for title in reversed(titles):
        if kind := kind_of_heading(title):
            # A remark, or a line under "Rejected approaches › GraphQL", may name what won instead.
            return "fact" if kind == "rejected" and (is_remark or title != titles[-1]) else kind
    return None


def only_names(title: str, kind: str) -> bool:
    """Whether a heading says nothing but that its lines are of this kind."""
    plain = _plain(title)
    return _NAMED_KINDS.get(plain) == kind or plain == kind_named(kind).title.lower()


def reverses(title: str) -> bool:
    """Whether a line means its opposite under this heading, as under "Rejected" and "Never"."""
    kind = kind_of_heading(title)
    return kind == "rejected" or (kind is not None and not only_names(title, kind))


def is_reversed(section: str, kind: str) -> bool:
    """Whether a memory's words name what is not to be done."""
    return kind == "rejected" or any(map(reverses, section.split(PATH_JOINT)))


def telling_titles(section: str, kind: str) -> list[str]:
    """The headings that must be shown with a memory of this kind: all but those that only name the kind."""
    return [title for title in section.split(PATH_JOINT) if title and not only_names(title, kind)]


def says_rejected(text: str) -> bool:
    """Whether a rejected approach says so itself, in its first word."""
    return text[:8].lower().startswith(("rejected", "否决", "已否决", "否決", "已否決"))


def usual_kind(place: str) -> str:
    """The kind of a line in this topic that neither names one nor stands under a heading that does."""
    scope, _, topic = place.partition("/")
    if scope == "timeline":
        return "note"
    return _TOPIC_KINDS.get(topic.lower()) or kind_of_heading(topic.replace("-", " ").replace("_", " ")) or "fact"
