"""What a heading or a label does to the lines under it."""

import re
from functools import lru_cache

from mematrix.language.headings import reverses

_FORBIDS = (
    r"\b(?:never|don'?ts?|do not|must ?n[o']t|should ?n[o']t|not to|not allowed|forbidden|prohibited|banned|disallowed"
    r"|avoid|discouraged|off limits|(?:black|block|deny) ?list(?:s|ed)?|red lines?|taboos?|no gos?|no nos|prohibitions?"
    r"|(?:stop|quit) (?:doing|using)|refrain from|(?:stay|keep) away from|steer clear|hands off)\b|(?:^|\bto )stop$"
    r"|[红紅][线線]|禁忌|黑名[单單]|禁[区區令]|雷[区區]|大忌|高压线|负面清单|杜绝|请勿|[别別][做用再碰]|停止(?:做|使用)"
    r"|不要|不得|不准|不许|不許|不允许|不可以|严禁|嚴禁|禁止|禁用|切勿|避免|不推荐|不建议|不推薦"
)
_NEGATES = (
    r"^no\b|\b(?:not|no longer|anti ?patterns?|mistakes|bad|wrong|incorrect|invalid|smells?|red flags?|obsolete"
    r"|outdated|superseded|unsupported|out of scope|non goals?|dislikes?|alternatives|cancell?ed|won't|can't|cannot)\b"
    r"|n't\b|[❌🚫⛔✗✘]|反例|反模式|错误(?:示例|示范|写法|做法|用法)|錯誤(?:示例|範例)|不[能应應做再支喜]|过时|非目标|备选"
)
# What is only planned is not yet true.
_PLANS = (
    r"^(?:to ?dos?|planned|future \w+|ideas|proposed|proposals?|backlog|roadmap|wish ?list)\b"
    r"|^(?:待办|待辦|计划|未来)"
)
_CONDITIONS = (
    r"^(?:when(?:ever)?|if|only|unless|except|on|in|for|before|after|during|while|until|without)\b|\bonly$"
    r"|\bonly (?:if|when)\b|^(?:[当當](?![前天日])|如果|若|仅|僅|只有|除非|对于|针对|在(?![线線]))"
    r"|(?:[^小实實超临及定]时|時|之前|之后|以前|以后|[交布并署线][前后]|情况下)$"
)
# What needs someone's leave is not simply to be done.
_NEEDS_LEAVE = (
    r"\b(?:ask|check|confirm|consult)\b.{0,24}\b(?:before|first)\b|^(?:always )?ask(?: me| the user)?$"
    r"|\b(?:requir\w+|needs?|needing|get|ask for|with|without) (?:\w+ ){0,2}"
    r"(?:approval|permission|confirmation|consent|sign off)\b"
    r"|\b(?:approval|permission|confirmation) (?:required|needed)"
    r"|^(?:dangerous|risky|destructive|restricted) (?:commands|operations|actions)"
    r"|\buse (?:sparingly|with (?:care|caution))"
    r"|[需须須先要经經].{0,8}(?:同意|批准|确认|確認|审批|许可|授权|请示|询问)|先[问問]|慎用|(?:危险|高危)(?:操作|命令)"
)
_BOTH_WAYS = r"\b(?:do'?s?|must|should|good|likes?|goals?|correct|always) ?(?:and|&|/|vs\.?|or) |✅.*❌|❌.*✅"
_BOTH_WAYS += r"|黑白名单|白名单.*黑名单|黑名单.*白名单|(?:allow|white) ?list.*(?:black|block|deny) ?list"
_SAMPLE = (
    r"(?:(?:good|bad|wrong|right|correct|incorrect|invalid|valid|better|worse|preferred|avoid|prefer|do|don'?t|not"
    r"|before|after|old|new|instead|examples?|usage|output)\b(?: (?:of|this|code|way|pattern|practice|\d+)\b)? ?){1,4}"
    r"(?:\(.*\))?"
    r"|(?:正确|错误|正確|錯誤|不?推荐|不?好的?|坏的?|修改[前后]|之[前后]|[正反]例|示例|例子|例如|示范|写法|做法)+"
)
_STEP = r"(?:step|步骤|步驟) ?\d|第[\d一二三四五六七八九十]+步"
_PROCEDURE = (
    r"\b(?:steps?|procedure|process|workflow|how to|order|sequence|checklist|setup|install\w*|releas\w+|deploy\w*)\b"
    r"|步骤|步驟|流程|顺序|如何|安装|发布|部署"
)
_POINTS_AHEAD = r"\b(?:the following|as follows|below|these)\b|以下|下列|如下"


def _plain(title: str) -> str:
    title = re.sub(r"[*_\s-]+", " ", title[:300].lower().replace("’", "'"))
    return re.sub(r"^(?:\W*\d+[.)、]\S* )?[^\w❌🚫⛔✗✘✅]*|[\s:：.。!！]+$", "", title)


@lru_cache(maxsize=1024)
def forbids(title: str) -> bool:
    return bool(re.search(_FORBIDS, _plain(title))) and not re.search(_BOTH_WAYS, _plain(title))


def only_forbids(title: str) -> bool:
    """Whether it forbids and sets no condition, as "Things to avoid" does and "Never on Fridays" does not."""
    rest = re.sub(f"{_FORBIDS}|\\b(?:do|these|this|the|following|things?|what|to|any|of)\\b|事项|做", "", _plain(title))
    return forbids(title) and not re.search(r"\w", rest)


@lru_cache(maxsize=1024)
def governs(title: str) -> bool:
    """Whether a line under it would say something else without it: it is a negation, a condition or a plan."""
    plain = _plain(title)
    if re.search(_BOTH_WAYS, plain):
        return False
    if reverses(title) or is_unfinished(title) or re.search(f"{_FORBIDS}|{_PLANS}|{_CONDITIONS}|{_NEEDS_LEAVE}", plain):
        return True
    # In "Mandatory, or the build will not pass", the negation is not about the lines.
    return bool(re.search(_NEGATES, plain)) and not re.match(r"mandatory|required|must", plain)


def is_unfinished(title: str) -> bool:
    """Whether the lines under it complete its sentence, as with "Use the cache when"."""
    return bool(
        re.search(r"\b(?:when|if|unless|for|to|triggers|when (?:not )?to use)$|(?:适用|使用)场景$", _plain(title))
    )


def encourages(title: str) -> bool:
    return bool(re.match(r"(?:always|do|must|good|prefer\w*|instead)\b|必须|推荐|应该", _plain(title))) and not forbids(
        title
    )


def opens_with_negation(text: str) -> bool:
    return bool(
        re.match(r"\W*(?:never|don't|do not|avoid|no|must not)\b|\W*(?:不要|禁止|严禁|避免|不得)", _plain(text[:40]))
    )


def labels_a_sample(title: str) -> bool:
    """As "Bad", "✅ Correct" and "Before" do."""
    return title.lstrip("*_ ").startswith(("❌", "✅")) or bool(re.fullmatch(_SAMPLE, _plain(title)))


def names_a_step(title: str, *, is_in_procedure: bool) -> bool:
    return bool(re.match(_STEP, _plain(title)) or (is_in_procedure and re.match(r"\d+[.)、](?!\d)", title)))


def names_a_procedure(title: str) -> bool:
    return bool(re.search(_PROCEDURE, _plain(title)))


def points_ahead(sentence: str) -> bool:
    return bool(re.search(_POINTS_AHEAD, _plain(sentence)))
