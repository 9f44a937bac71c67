"""Reading what someone typed in the interview: an answer, a "don't know", a question back, or a command.

A reply is split into clauses, and a pattern must match a whole clause. So "随便" is no answer, but "不要随便改配置" is.
What no pattern knows is judged by its make-up, in talk.py.
"""

import re
from dataclasses import dataclass
from typing import Literal

from mematrix.features.setup import talk
from mematrix.features.setup.roles import denies_programming
from mematrix.language.tokens import fold, simplify
from mematrix.language.vocabulary import vocabulary

Intent = Literal["answer", "none", "skip", "explain", "wait", "undo", "stop"]

_CLAUSES = re.compile(r"(?s).+?(?:[,;，；。！？]+\s*|[.!?](?:\s+|$)|\s[-—]{1,2}\s+|(?<=[一-鿿]) (?=[一-鿿])|$)")
_PUNCTUATION = " \t\n,;.!?，；。！？…~—"

_UNDO = re.compile(
    r"(?:oops,? |no,? |wait,? )*(?:undo|oops|(?:go )?back|(?:that's |that is )?(?:wrong|not right|not what i meant)"
    r"|(?:undo|delete|remove|scratch|forget|don't save) (?:that|it|the last one))"
    r"|(?:不对,? ?)*(?:不对|[撤取][销回消]|[说写打存记]?错了|删[掉除了]|上一[题个步])(?:刚才的?|上一条|那条|这条)*"
)
_STOP = re.compile(r"quit|exit|stop|q|that's enough|i'm done|退出|结束|不想?答了|不聊了|就到这里?")
# Words around an answer that add nothing to it.
_CHATTER = re.compile(
    r"u+[hm]+|h+m+|oh|ah|well|so|ok(?:ay)?|y|yes|yeah|yep|sure|right|honestly|actually|lol|(?:ha)+h?|hi|hello|hey|sorry"
    r"|thanks|thank you|please|good question|let me think|of course|obviously|i (?:guess|think|suppose)|again|-"
    r"|(?:as |like )?i(?:'ve| have)? (?:already |just )?(?:said|told you|mentioned|answered)(?: that| it| this)?"
    r"(?: already| before| earlier| above)?|(?:see|same as) (?:above|before)"
    r"|[嗯呃额哦啊哈唔噢]+|是的?|对的?|好的?|有的?|行|当然|你好|谢谢|我?想想|怎么说|说实话|同上"
    r"|(?:我|不是|刚才?|前面|上面|之前|已经|都|不)+(?:跟你)?(?:说|讲|提|回答)[过了]+[吗嘛]?|说过了"
)
_LEADING_CHATTER = re.compile(
    r"(?i)^(?:(?:u+[hm]+|h+m+|oh|honestly|i guess|i'd say|(?:as|like) i said|i already (?:said|told you)"
    r"|(?:you can (?:just )?|just )(?=call me))[ :]*\b"
    r"|[嗯呃]+|那就|你?(?:就|可以|直接)+(?=叫我)|(?:我|刚才?|前面|已经|都)+说[过了]+是?)+"
)
_TRAILING_CHATTER = re.compile(
    r"(?i)(?: (?:i guess|i suppose|tbh|lol|haha|please|thanks)"
    r"|(?<![酒网贴])吧|[啊呀啦呗嘛哦]|哈哈|就(?:行|好|可以)了?|即可)+$"
)
_SKIP = re.compile(
    r"(?:i |i'm |i am |i have |i'd |it |that |it's |that's |there's |let's |just |really |honestly )*"
    r"(?:(?:skip|pass|next)(?: on)?(?: this| that| it)?(?: one| question)?"
    r"|n/?a|idk|dunno|meh|tbd|later|maybe|never ?mind"
    r"|not (?:really |too |quite )?(?:sure|fussed|picky|bothered|important|relevant|applicable)\b.*|unsure"
    r"|no (?:real |strong |particular )?(?:idea|clue|preferences?|opinions?|feelings?|comment)\b.*"
    r"|(?:do not|don't|dont|does not|doesn't) (?:really |even |much )?"
    r"(?:(?:know|care|matter|have (?:a|any) preference|want to (?:say|answer))\b.*|mind|remember|recall|apply)"
    r"|(?:can't|cannot|couldn't) (?:really )?(?:say|remember|recall|think of)\b.*"
    r"|(?:rather|prefer) not\b.*|none of your business|private|who cares"
    r"|not that i (?:can think|know) of|(?:an? )?(?:weird|odd|strange|silly|tough|hard) question"
    r"|(?:someone|somebody) else\b.*|hard to say|not (?:much|a lot)|(?:depends|varies)(?: on .*| a lot)?"
    r"|whatever(?:'s .*| .*)?|whichever\b.*|(?:any|anything|either|any one)(?: is fine|'s fine| works| goes| will do)?"
    r"|up to you|you (?:decide|choose|pick)|(?:haven't|never) (?:really )?(?:thought|decided|noticed)\b.*"
    r"|nothing (?:much|special|really|in particular|comes to mind|(?:that )?i can think of)\b.*"
    r"|not (?:yet|now|right now))"
    r"|(?:这个?|这题|那个|我|也|还|都|真的?|其实|暂时|先|你|目前|一时)*"
    r"(?:跳过.{0,3}|下一[个题]|过|略|算了|再说|以后再说|保密|无所谓.{0,4}"
    r"|随[便意你缘].{0,4}|都?(?:行|可以|好)|不一定|不固定"
    r"|不太?(?:知道|清楚|确定|记得|在意|在乎|关心|重要|了解|讲究|挑|好说|想说|想答|想回答|方便说|告诉你|适用).{0,8}|说不[好上清准].?"
    r"|忘记?了|记不[得清住]了?|想不[到起出]来?|没(?:想好|想过|想到|注意过?|所谓|关系)|没有?(?:什么|啥)?(?:特别的?)?(?:偏好|要求|讲究|想法)"
    r"|没有?(?:什么|啥)(?:特别的?|好说的)?|看(?:情况|心情|项目|需求|着办).{0,2}|.{0,8}(?:什么|啥)就?用(?:什么|啥)"
    r"|没在?[忙做干](?:什么|啥)|(?:什么|啥|哪个|怎么?样?)都(?:行|可以|好))"
)
_ASKS = re.compile(
    r"help|huh|what|why|(?:what|how|which|why)(?:'s|s| is| are| do| does| would| should| kind| sort)\b.*"
    r"(?:mean|ask|asking|matter|that|this|know|for)|what(?:'s|s| is| are) .{1,30}|(?:can|could) you explain.*|explain"
    r"|i (?:don't|do not) (?:understand|get it|follow|know what .* (?:is|are|means?)).*|.*never heard of .*"
    r"|.{0,14}(?:什么意思|啥意思|是什么|是啥|指什么|指的是什么|指啥)(?:东西)?|(?:什么|啥)[是叫].{1,12}|为什么要?问.*|问这个?.{0,4}"
    r"|我?(?:没|不|看不|听不)太?[听看]?(?:懂|明白).{0,8}|没听说?过|帮助|解释一?下|举个例子|比如"
)
_NO = re.compile(
    r"none|no|nope|nah|nothing|not really|neither|nowhere|i don't|i don't think so"
    r"|(?:no|none|nothing) (?:yet|so far|for now|at all|at the moment|right now)"
    r"|(?:我|暂时|目前|还|都|基本|一般|现在|好像|最近)*(?:无|没有?了?|不用|不需要|没有?用过?|用不[到上])"
)
_NOT_USED = re.compile(
    r"(?:no|without|(?:(?:i|we) )?(?:don't|do not|never) (?:really |usually |actually )?(?:use|have|need|write))"
    r"(?: an?| any| one)?"
    r"(?: (?:web |test |component |ui )?(?:frameworks?|orms?|databases?|db|librar(?:y|ies)|tests?|code))?"
    r"(?: at all| yet| really)?|i (?:don't|do not|can't) (?:really )?(?:code|program|deploy|test)(?: anything| at all)?"
    r"|(?:我|暂时|目前|还|都|基本|一般|平时)*(?:不|没有?)(?:怎么|太)?会?[用写]?过?(?:什么|啥)? ?"
    r"(?:框架|数据库|组件库|orm|测试|代码|编程|部署)"
)

# The questions that are answered with an instruction to an agent.
INSTRUCTIONS = ("rule", "workflow", "reply-style")
_MOST_PRESSING: tuple[Intent, ...] = ("stop", "explain", "wait", "skip")


@dataclass(frozen=True, slots=True)
class Reply:
    intent: Intent
    text: str = ""  # of an answer: its own words, without the chatter


def read_reply(typed: str, *, wants_name: bool = False, is_instruction: bool = False) -> Reply:
    """What a reply is meant as. `wants_name` is for a question about a tool. An instruction keeps all its clauses."""
    parts = _CLAUSES.findall(typed.strip())
    said = [_plain(part) for part in parts[:16]]
    if _UNDO.fullmatch(_plain(typed)) or (said and all(map(_UNDO.fullmatch, said))) or talk.corrects(said):
        return Reply("undo")
    if _STOP.fullmatch(_plain(typed)):
        return Reply("stop")
    clauses = [(clause, _intent(clause, wants_name=wants_name, is_instruction=is_instruction)) for clause in parts]
    while clauses and not clauses[0][1]:
        del clauses[0]
    while clauses and not clauses[-1][1]:
        del clauses[-1]
    if not clauses:
        return Reply("skip")
    intents = [intent for _, intent in clauses if intent]
    answer = "".join(clause for clause, intent in clauses if intent == "answer")
    # In "I don't know, my advisor set it up", the rest only explains why there is no answer.
    is_excuse = intents[0] != "answer" and (wants_name or intents[0] == "explain") and not names_something(answer)
    if not answer or is_excuse:
        return Reply(next((intent for intent in _MOST_PRESSING if intent in intents), "none"))
    kept = (clause for clause, intent in clauses if is_instruction or intent in ("answer", "none"))
    text = _without_chatter(re.sub(r" ?(?<![酒网贴])[吧啊呀啦]+(?=[，。,])", "", "".join(kept)))
    return Reply("answer", typed.strip() if text == typed.strip(_PUNCTUATION) else text)


def names_something(text: str) -> bool:
    """Whether the text has a known term, or what looks like a name: a capital, a digit, or Latin letters in Chinese."""
    if any(group.role == "term" for _, _, groups in vocabulary().scan(fold(text)) for group in groups):
        return True
    return re.search(r"(?<=[^.!?] )(?!I\b)[A-Z]|\w[A-Z/]\w|\d|[一-鿿] ?[A-Za-z]|[A-Za-z] ?[一-鿿]", text) is not None


def _intent(clause: str, *, wants_name: bool, is_instruction: bool) -> Intent | None:
    """What one clause is, or None if it is only chatter."""
    is_asked = clause.rstrip().endswith(("?", "？"))
    plain = _plain(_without_chatter(clause))
    if not plain or _CHATTER.fullmatch(plain) or _CHATTER.fullmatch(_plain(clause)):
        return "explain" if is_asked and not _plain(clause) else None
    if not (wants_name or is_asked) and (talk.tells_a_habit(plain) or denies_programming(plain)):
        return "answer"
    remark = None if vocabulary().term(plain) else talk.remark(plain, is_instruction=is_instruction)
    # "Can you skip this?" is a request, whatever its last mark.
    if remark and re.search(r"skip|pass|next|move on|later|stop|跳过|略过|换|下一|结束", plain) and remark != "explain":
        return remark
    # "Postgres?" is a hesitant answer.
    if _ASKS.fullmatch(plain) or ((is_asked or plain.endswith("吗")) and not vocabulary().term(plain)):
        return "explain"
    if _NO.fullmatch(plain) or (wants_name and _NOT_USED.fullmatch(plain)):
        return "none"
    if _SKIP.fullmatch(plain):
        return "skip"
    if not remark and wants_name and not names_something(_without_chatter(clause)):
        return "skip" if talk.is_beside_the_point(plain) or denies_programming(plain) else "answer"
    return remark or "answer"


def _without_chatter(text: str) -> str:
    text = _LEADING_CHATTER.sub("", text.strip().rstrip(_PUNCTUATION)).lstrip()
    return (text[:-40] + _TRAILING_CHATTER.sub("", text[-40:])).rstrip(_PUNCTUATION)


def _plain(text: str) -> str:
    return simplify(fold(text[:400])).replace("’", "'").lower().strip(_PUNCTUATION)
