"""The openings by which a statement with no kind is placed: about the user, a standing instruction, or an event.

The lists are short and closed on purpose. A statement that matches none is kept as a lasting fact of its project,
which loses nothing and tells nobody else. An agent that knows better gives the kind.
"""

import re

from mematrix.language.cues import is_for_these_days
from mematrix.language.tokens import fold
from mematrix.model.place import PREFERENCES, PROFILE, TECHNICAL, Place

_ABOUT_USER = {
    PREFERENCES: (
        "i prefer ", "i like ", "i love ", "i hate ", "i dislike ", "i don't like ", "i'd rather ", "my favourite ",
        "my favorite ", "the user prefers ", "user prefers ", "我喜欢", "我不喜欢", "我更喜欢", "我偏好", "我讨厌",
        "我习惯", "用户喜欢", "用户偏好",
        "answer me ", "answer in chinese", "answer in english", "reply in chinese", "reply in english",
        "keep your answers ", "用中文回答", "用中文回复", "用英文回答", "用英文回复",
    ),
    TECHNICAL: (
        "i use ", "i mostly use ", "i mostly write ", "i'm new to ", "my editor is ", "我用", "我主要用", "我常用",
    ),
    PROFILE: (
        "my name is ", "the user's name is ", "call me ", "i'm a ", "i am a ", "i'm an ", "i am an ", "i live in ",
        "i'm based in ", "i work at ", "i work as ", "i speak ", "my time zone is ", "my timezone is ", "我叫",
        "叫我", "我是一名", "我住在", "我的时区",
    ),
}  # fmt: skip
# These go on from an opening above to speak of the work in hand: "I prefer option B", "我用错了分支".
_OF_THE_MOMENT = ("this", "that", "these", "it ", "option ", "bit ", "little ", "broken", *"这那了错过完")
# These only look like one of the openings in this file: "Merged PRs trigger a deploy", "用户喜欢的商品存在 Redis".
_LOOKALIKE = (
    r"[a-z]+ed (?:[a-z]+[^s\W]s [a-z]|(?:on|via|with|using) |[^:=]*[:=] ?\S+$)"
    r"|never mind|don't know|call me (?:before|when|if)"
    r"|[今昨]天的|我用户|用户喜欢的|用户偏好(?:保?存|表|设置)|叫我之前|以后再说|不要紧"
)
_FROM_NOW_ON = ("from now on", "going forward", "以后", "今后", "从现在起", "从今天起", "从现在开始", "从今天开始")
_INSTRUCTIONS = ("never ", "always ", "don't ", "do not ", "永远", "不要", "禁止", "一律", "必须")
_EVENTS = (
    "fixed ", "finished ", "shipped ", "released ", "deployed ", "merged ", "today ", "yesterday ", "今天", "昨天",
    "刚才", "修复了", "修好了",
)  # fmt: skip
# With one of these, it says how things are and is no plain report: "Fixed prices are stored in cents".
_STILL_TRUE = (
    r"\b(?:is|are|must|should|needs?|can|cannot|will|have|has|go|goes|get|gets|live|use|uses)\b"
    r"|\b(?:always|never|now|onwards?)\b"
    r"|[是要须得需别起]|以后|开始|现在|一律|改[为成用]"
)
_HERE = (
    r"\b(?:this|our|current) (?:project|repo|codebase|monorepo|service|app|package|library|workspace)"
    r"|\bhere\b|\bport \d|localhost:\d"
    r"|(?:[这本该此]个?|[当目]前的?|我们的?)(?:项目|专案|仓库|储存库|工程|代码库|服务)|这里|这边|端口"
)


def _plain(text: str) -> str:
    return fold(text[:400]).replace("’", "'").lower()


def _opening(text: str) -> str:
    """The start of a statement, or nothing if it would be mistaken."""
    plain = _plain(text).removeprefix("please ").lstrip("请")
    return "" if re.match(_LOOKALIKE, plain) else plain


def _after(text: str, openings: tuple[str, ...]) -> str | None:
    """What follows the opening that a text has, if it has one of these."""
    for opening in openings:
        if text.startswith(opening):
            return text.removeprefix(opening).lstrip(" ,:")
    return None


def about_user(text: str) -> Place | None:
    """The personal topic for a statement about the user, or about how to answer them."""
    plain = _opening(text)
    plain = (_after(plain, _FROM_NOW_ON) or plain).removeprefix("please ").lstrip("请都")
    for place, openings in _ABOUT_USER.items():
        rest = _after(plain, openings)
        if rest is not None and not rest.startswith(_OF_THE_MOMENT):
            return place
    return None


def is_standing_instruction(text: str) -> bool:
    """One for the moment, such as "Don't merge today", is none: a rule never fades."""
    plain = _opening(text)
    return plain.startswith(_FROM_NOW_ON) or (plain.startswith(_INSTRUCTIONS) and not is_for_these_days(text))


def is_plain_report(text: str) -> bool:
    """Whether it only tells of something that happened."""
    plain = _opening(text)
    return plain.startswith(_EVENTS) and not re.search(_STILL_TRUE, plain)


def says_here(text: str, project_name: str = "") -> bool:
    """Whether it limits itself to the project in which it is said, or names that project."""
    plain = fold(text).lower()
    if re.search(_HERE, plain):
        return True
    name = "[ ._-]?".join(map(re.escape, re.findall(r"[^ ._-]+", _plain(project_name))))
    return bool(name and re.search(rf"(?<![a-z0-9]){name}(?![a-z0-9])", plain))
