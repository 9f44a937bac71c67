"""Telling a remark about the conversation from an answer, by what it is made of and not by its phrasing.

An answer brings a word of its own: a tool, a job, a habit. A remark has only small words and words for asking, knowing,
waiting and leaving. Every function takes text that is folded, in lower case and in simplified Chinese.
"""

import re
from typing import Literal

Remark = Literal["skip", "explain", "wait", "stop"]

_SMALL = (
    "i|me|my|we|us|you|your|it|its|this|that|these|those|there|here|one|ones|a|an|the|any|some|something|anything|thing"
    "|things|stuff|am|is|are|was|were|be|been|do|does|did|have|has|had|can|could|would|will|shall|should|may|might|must"
    "|not|no|cannot|to|of|for|on|in|at|by|about|with|from|and|but|so|just|really|quite|very|too|even|still|yet|now|ever"
    "|again|please|sorry|let|get|got|give|need|want|like|rather|kind|sort|exactly|right|all|much|more|bit|little|up|back"
    "|come|going|gonna|other|another|else|today|enough|make|makes|supposed|put|take|way|off|over|afraid|totally|either"
    "|many|nothing|actually|maybe|time|left|long"
)
_SMALL_ZH = (
    "这个|那个|一下|一点|一会儿?|可以|能不能|现在|今天|其实|真的|暂时|具体|到底|东西|方面|不好意思|抱歉|应该|需要|时候|完全|比较|好像"
    "|[我你您咱们这那它的地得了过着是有没不太很也还都就先再又才请让给把对跟和要想能会吗呢吧啊呀嘛哈个些种类条道块点来去说讲看听搞弄下儿真在该叫]"
)
# What a remark is for, by the first of these that it has a word of.
_TOPICS: dict[Remark, tuple[str, str]] = {
    "stop": (
        "leave now|(?:(?:have|got|need) to|gotta|must|should|better) (?:go|run|leave)|gtg|g2g|bye|goodbye|quit"
        "|stop(?= here| now| this| for|$)|(?:finish|continue)(?= this| later)|another time"
        "|(?:done|enough|all) for (?:now|today)|tomorrow",
        "走了|先走|再见|拜拜|下线|有事|改天|明天|到这里?|到此为止|(?:开会|吃饭|睡觉)了|下次再[填聊]|结束|不[想再]+[聊填]",
    ),
    "wait": (
        "wait|hold on|hang on|moment|second|sec|minute|brb|be right back|let me (?:check|see|look|think)|thinking"
        "|to check",
        "稍等|稍后|等|马上|查|想一?想",
    ),
    "explain": (
        "what|which|why|how|who|required|optional|mean|means|meaning|meant|understand|follow|explain|clarify|rephrase|repeat|example|examples"
        "|confused|confusing|unclear|lost|sense|pardon|come again|referring|talking|such as",
        "什么|啥|哪|为什么|为啥|[干幹乾]嘛|多少|干什么|怎么|意思|指|懂|明白|理解|解释|举例|举个?例子|例子|一遍",
    ),
    "skip": (
        "skip|skipping|pass|next|move on|moving on|ask|asking|asked|question|questions|answer|answered|say|said|tell"
        "|told|know|idea|clue|sure|forget|forgot|forgotten|remember|recall|think|apply|applies|applicable|relevant"
        "|irrelevant|matter|care|later|blank|empty|leave|familiar|share|beats"
        "|add|personal|private|my (?:area|department|field|boss|colleague|team)|mind if|concern",
        "跳过|略过|换|问题|题|问|回答|答|知道|清楚|确定|了解|熟悉?|忘记?|记[得不]|印象|概念|适用|关系|无关|以后|回头|下次|空着|方便"
        "|同事|别人|填|意义|透露|隐私|不会$",
    ),
}
# The words of an instruction to an agent are often those of a remark: "ask me", "just answer the question".
_COMMAND = re.compile(
    r"(?:(?:please|just|do not|don't|you should|you must|you can|i want you to|i'd like you to|i like|i want|i need) )*"
    r"(?:ask|tell|say|answer|explain|give|think|make|be sure|wait (?:for|until)|stop \w+ing|repeat|follow|clarify"
    r"|let me know|examples?|with|an? example|more|no|to)\b"
    r"(?!.*\b(?:this|that|later|again|else|idea|clue|sec|second|moment|minute)\b)"
    r"|(?!.*(?:这|那个|题|意思|一遍)).*(?:问我|先问|就问|要问|就说|解释|讲明白|举例|例子|等我(?![一下想查看]))"
)
# So are those of a habit: "I ask a lot of questions", "不懂就问".
_HABIT = re.compile(
    r"i (?:like|love|think|know|ask|care|want to (?:know|understand)) (?!.*\b(?:this|that|you|so|not|to go)\b)"
    r"|.{2,}(?:就(?:问|说|先|查|停|告诉|直说)|先问)"
)
_SENTENCE = re.compile(
    r"\b(?:i|me|you|this|that|what|which|why|how|who|not|never|no one|nobody|someone|is \w+ing)\b|n't\b"
    r"|[我你这那不没啥哪谁]|什么"
)
_TELLS_OF_USE = re.compile(
    r"\b(?:us(?:e|es|ing)|prefer|like|love|write|wrote|run|deploy|host|ship|stick|roll|built|made|own|custom|default"
    r"|plain|raw|manual\w*|by hand|(?:work|am|i'm) (?:on|in|with))\b"
    r"|(?<![不没作])用(?![不没])|(?<!不)写|部署在|放在|跑在|喜欢|习惯|自己|自研|自带|自建|默认|手动|公司的|内部|台"
    r"|本地|(?<!不)是(?!不|什|啥|谁|哪)"
)
# Where the name of a tool that we don't know would stand: "I think it's surreal", "I switched to helix".
_COMPLEMENT = r"(?:\b(?:an?|in|on|with|(?:\w+ed|went) to)|it's) (?=([a-z]+))"
_EARLIER = (
    r"\b(?:last|previous|earlier|prior|that) (?:one|answer|reply|line|entry|thing|question)\b|\bwhat i (?:just )?"
    r"(?:said|typed|wrote|put)|^(?:actually )?(?:that|this|it)\b|\bthat$"
    r"|[上前]一?[条题个句步]|刚才|刚刚|[前上]面|那[条句]"
)
_AMISS = (
    r"\b(?:wrong|mistake|typo|incorrect|accident|undo|redo|delete|remove|scratch|change|fix|ignore|disregard|back)\b"
    r"|(?:not|n't) (?:quite )?(?:right|correct|true)|错|不对|有误|不算|不准确|[改删撤]|重[新来填答]|收回|返回|回到"
)
_OWN_SLIP = (
    r"i (?:just )?(?:mis(?:typed|spoke|spelled|spelt|read)|meant\b.*|made a (?:mistake|typo)|take that back|was wrong"
    r"|(?:typed|said|gave|wrote|put|got) .{0,12}wrong.{0,12})|(?:my )?(?:typo|mistake)|my bad|wrong (?:answer|one)"
    r"|我?(?:好像|不小心)?(?:[说写打填答输搞弄记]错[了字].{0,2}|手滑了?|口误)"
)
# A correction is about one answer. A rule is about any: "if your last answer was wrong, say so".
_IN_GENERAL = r"\b(?:if|when|whenever|unless|always|never|before|after|your|don't)\b"
_IN_GENERAL += "|如果|要是|的话|时|不要|别|必须|你|就|先"
_LONGEST_CORRECTION = 14  # words, or pairs of Chinese characters


def corrects(clauses: list[str]) -> bool:
    """Whether a reply says that the answer before it was wrong."""
    whole = " ".join(clauses)
    if re.search(_IN_GENERAL, whole) or len(re.findall(r"[a-z']+|[一-鿿]{1,2}", whole)) > _LONGEST_CORRECTION:
        return False
    if any(re.fullmatch(_OWN_SLIP, re.sub(r"^(?:(?:sorry|oops|no|wait|actually) )+", "", one)) for one in clauses):
        return True
    for clause in clauses:
        if re.search(_EARLIER, clause) and re.search(_AMISS, clause):
            rest = re.sub(
                f"{_AMISS}|{_EARLIER}|\\b(?:oops|wait|actually|go|typed|entered|gave)\\b|[写打填答输存记掉回销除字]",
                " ",
                clause,
            )
            if _is_made_of(rest, *_TOPICS["skip"]) or re.search(r"should (?:be|have)|应该是|[改换]成", clause):
                return True
    return False


def remark(clause: str, *, is_instruction: bool) -> Remark | None:
    """What a clause asks for, if it has no word of its own."""
    if not _has_no_word_of_its_own(clause) or (is_instruction and _COMMAND.match(clause)):
        return None
    found = next((name for name, (en, zh) in _TOPICS.items() if re.search(rf"\b(?:{en})\b|{zh}", clause)), None)
    return "skip" if found == "stop" and re.search(r"\bnot\b|n't\b|stop \w+ing", clause) else found


def is_beside_the_point(clause: str) -> bool:
    """Whether a clause that names no tool is a sentence about something other than what the person uses."""
    if not _SENTENCE.search(clause) or _TELLS_OF_USE.search(clause):
        return False
    is_denial = re.search(r"\b(?:not|never|no)\b|n't\b", clause)
    return bool(is_denial) or all(map(_has_no_word_of_its_own, re.findall(_COMPLEMENT, clause)))


def tells_a_habit(clause: str) -> bool:
    return _HABIT.match(clause) is not None


def _has_no_word_of_its_own(clause: str) -> bool:
    english, chinese = ("|".join(words) for words in zip(*_TOPICS.values(), strict=True))
    return _is_made_of(clause, english, chinese)


def _is_made_of(clause: str, english: str, chinese: str) -> bool:
    clause = re.sub(r"\b(?:can't|won't|cant|dont|doesnt|im)\b|n't\b|'(?:s|m|d|ll|re|ve)\b", " ", clause)
    return not re.search(r"\w", re.sub(rf"\b(?:{english}|{_SMALL})\b|{chinese}|{_SMALL_ZH}", " ", clause))
