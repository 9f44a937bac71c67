"""Words that hint at what sort of statement a memory is. They only rank a memory, or raise a question for `review`.

The patterns are compiled on first use, because the prompt hook loads this file and seldom needs them.
"""

import re

from mematrix.language.tokens import fold
from mematrix.language.words import NEGATIONS, STOP_WORDS
from mematrix.model.record import Record

_CHANGE = (
    r"(?<![.\w])(?:now|no longer|any ?more|instead|moved|switched|changed|replaced|migrated|upgraded|raised|lowered)\b"
    r"|改[为成用到]|换[成用到]|不再|现在|迁[到移]|升级?到|调[到成]"
)
_PAST_VERB = r"(?:[a-z]+[a-df-z]ed|ran|made|wrote|built|found|got|had|did|sent|spent|met|took|went|saw)\b"
_EVENT = (
    rf"^(?:i |we |just )*{_PAST_VERB}"
    r"|\b(?:today|yesterday|tonight|this (?:morning|afternoon)|last night)\b|[今昨][天晚]|刚|(?<![为除])了"
)
# A past verb and its object: "Updated the README", "更新了文档", but not "Signed URLs expire" or "缓存满了会丢数据".
_CLEAR_EVENT = rf"{_PAST_VERB} (?:the |an? |\d)|..?(?<![为除])了"
# Words that tie a statement to the days in which it was said, and words that say it holds all the same.
_THESE_DAYS = (
    r"\b(?:today|tomorrow|tonight|yesterday|(?:this|next|last) (?:morning|afternoon|evening|night|week|sprint|session)"
    r"|(?:for|right) now|at the moment|temporarily)\b|[今明昨后][天晚早]|[这本下]周|暂时"
)
_PASSING = (
    rf"{_THESE_DAYS}|\b(?:so far|(?:^|i.m |i am |we.re )(?:waiting|working)|next step"
    r"|(?:is|are) (?:still \w+ing|(?:still |currently )?(?:down|red|broken|failing)))\b|刚才|正在|还在|回头"
)
_STANDING = r"\b(?:always|never|every|whenever|when|if|from now on)\b|以后|今后|一律|永远|如果|每"
_PATH = r"(?a)(?<![\w/~.:-])(?:\./)?(\.?\w[\w-]*(?:/|\.[a-z])[\w./-]*)"
# Words that answer the agent or tell it to go on, and name no subject.
_ASSENT = frozenset(
    """ok okay k yes yeah yep no nope not sure fine good great nice perfect cool right correct thanks thank please go
    ahead continue proceed carry keep going try retry once next done sounds looks works lgtm now still let one time
    wait stop""".split()  # noqa: SIM905
)
_CHINESE_ASSENT = (
    "可以|继续|接着|没问题|没错|谢谢|辛苦|收到|明白|知道|同意|确认|开始|这样|这么|下一步|一下|一次|一遍|等等|还是|重新"
    "|[好行对是嗯哦的了吧啊呀就那再重试来做办请先不很你]"
)
_READ = 400  # characters


def _plain(text: str) -> str:
    return fold(text[:_READ]).lower()


def announces_change(text: str) -> bool:
    return bool(re.search(_CHANGE, _plain(text)))


def reports_event(text: str) -> bool:
    """Whether it tells what happened, which no later memory makes untrue."""
    return bool(re.search(_EVENT, _plain(text)))


def is_report(record: Record) -> bool:
    """Whether a memory tells what happened. One saved with no kind is usually a fact, which takes clearer signs."""
    if record.kind == "note":
        return reports_event(record.text)
    if record.kind != "fact" or record.pinned or announces_change(record.text):
        return False
    return bool(re.match(_CLEAR_EVENT, _plain(record.text)))


def sounds_passing(text: str) -> bool:
    return bool(re.search(_PASSING, _plain(text))) and not re.search(_STANDING, _plain(text))


def is_for_these_days(text: str) -> bool:
    return bool(re.search(_THESE_DAYS, _plain(text))) and sounds_passing(text)


def is_acknowledgement(prompt: str) -> bool:
    """Whether it is a bare "ok, go on" or "可以，继续"."""
    words = re.findall(r"\w+", re.sub(_CHINESE_ASSENT, " ", _plain(prompt)))
    return all(word in _ASSENT or word in STOP_WORDS for word in words)


def names_project(text: str, name: str) -> bool:
    """Projects have names like "app" and "docs", so a plain word counts only where it is used as a name."""
    text, name = _plain(text), _plain(name)
    if name not in text:
        return False
    word = rf"(?<![a-z0-9_/.-]){re.escape(name)}(?![a-z0-9_-])"
    before, after = r"(?:^|\b(?:in|for|on|of) |在 ?)`?", "`?(?:['’]s| (?:repo|project|codebase)| ?(?:项目|仓库|里|的))"
    as_name = f"{before}{word}|{word}{after}"
    return bool(re.search(as_name if name.isalpha() else word, text))


def negations(text: str) -> int:
    words = re.findall(r"[a-z]+|\w", re.sub("n['’]t", " not", _plain(text)))
    return sum(word in NEGATIONS for word in words)


def numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", fold(text)))


def without_numbers(text: str) -> str:
    return re.sub(r"\d+", "", _plain(text))


def named_paths(text: str) -> list[str]:
    """What may be a relative path in a text, such as `src/api`, `legacy/` or `deploy.sh`."""
    return list(dict.fromkeys(path.rstrip("./") for path in re.findall(_PATH, text) if ".." not in path))
