"""Turning an answer into a statement that makes sense without its question."""

import re
from datetime import date

from mematrix.features.setup.questions import Question
from mematrix.features.setup.replies import INSTRUCTIONS, names_something, read_reply
from mematrix.features.setup.roles import denies_programming
from mematrix.features.setup.script import fill
from mematrix.language.openings import is_standing_instruction
from mematrix.language.tokens import fold, is_cjk
from mematrix.language.vocabulary import vocabulary

_LIST_BREAK = re.compile(r"(\s{0,4}(?:[,，、/&和]|\s(?:and|or|with|\+)\s)\s*(?:and )?)")
_OWN_SENTENCE = re.compile(
    r"(?i)(?:i|we)(?:'\w+)? \w|(?:my|our) .*(?:\b(?:is|are)\b|'s|:)|call me |我(?!们?的[^是:]*$)|请?叫我"
)
_LEANS_ON_QUESTION = re.compile(r"(?i)\b(?:it|them|that|those|both|either|one)\b|它|这个|那个|这样|都")
_MORE_THAN_A_NAME = re.compile(
    r"(?i)\b(?:i|me|my|we|it|you|they|is|are|am|was|do|does|use[sd]?|using|prefer|like|depends?|just|only|mostly|mainly"
    r"|usually|sometimes|but|not|no|yes|never|any\w*|whatever|please|for|on|in|at|to|when|if|work|write|build"
    r"|probably|maybe|some|also|plus|bit|little|none|an?|that|days|lately|now)\b"
    r"|'[stm]\b|[.;:?!] |[。;:?!]|(?<!应)用|[我你是不没都叫写做在看请也还就]"
    r"|主要|一般|偶尔|随便|可以|一点|目前|为主|的$"
)
# Words before or after a tool's name that the saved sentence says in its own way.
_AROUND_A_NAME = re.compile(
    r"(?i)^(?:(?:i (?:like|prefer|use)|just|it's|in|on)\s|(?:就是?|用的是|用|是)(?!不))+|(?: is fine| works)$"
)


def sentence(question: Question, typed: str, today: date | None = None) -> str | None:
    """The statement to save, or None if the reply is no answer. One that will expire says the day that it held."""
    reply = read_reply(typed, wants_name=question.wants_name, is_instruction=question.id in INSTRUCTIONS)
    # "I don't code" answers the question about languages, and does not say "I use no database".
    if reply.intent == "none" and (question.id == "language" or not denies_programming(fold(typed).lower())):
        return fill(question.wording.none, question.about) or None
    if reply.intent != "answer":
        return None
    statement = _statement(question, reply.text)
    return fill(question.wording.dated, str(today), [statement]) if question.wording.dated and today else statement


def _statement(question: Question, answer: str) -> str:
    wording = question.wording
    if (question.kind == "rule" and is_standing_instruction(answer)) or _stands_alone(answer, question):
        return answer[0].upper() + answer[1:]
    if question.id == "current" and (doing := re.match(r"(?:最近|现在|目前|这阵子)?正?在(.+)", answer, re.DOTALL)):
        return f"我最近在{doing[1]}"
    bare = answer.rstrip(".。!！?？")
    if question.topic != "profile":
        bare = _AROUND_A_NAME.sub("", bare).strip()
    items = _LIST_BREAK.split(bare)
    # Chinese words that are no known term describe a tool ("苹果电脑") more often than they name it.
    is_description = question.wants_name and any(
        any(map(is_cjk, each)) and not vocabulary().term(each) for each in items[::2]
    )
    if wording.sentence and all(map(_is_name, items[::2])) and not is_description:
        if question.topic != "profile":
            items[::2] = map(_usual_spelling, items[::2])
        return fill(wording.sentence, question.about, items)
    # The answer would not fit into the sentence, so put a label before it.
    label = fill(wording.label, question.about)
    if question.id == "timezone":
        answer = re.sub(r"(?i)^(?:i(?:'m| am| live)(?: based)? (?:in|on) |我?(?:人|住)?在)", "", answer)
    return f"{label}: {answer}" if label.isascii() else f"{label}：{answer}"


def _stands_alone(answer: str, question: Question) -> bool:
    plain = fold(answer).replace("’", "'")
    if not _OWN_SENTENCE.match(plain) or _LEANS_ON_QUESTION.search(plain):
        return False
    if question.id == "timezone":
        return re.search(r"(?i)time|时[区间]", plain) is not None
    if question.topic == "profile":
        return True
    if question.id.startswith("framework-") and re.search(r"(?i)framework|框架", plain) and question.about not in plain:
        return False  # "I use no framework" holds for this language only
    # "I like dark" and "I use the built-in one" are whole sentences, but do not say what they are about.
    is_long = len(plain.split()) > 5 or sum(map(is_cjk, plain)) > 10
    return names_something(plain) or (is_long and not question.wants_name)


def _is_name(item: str) -> bool:
    is_short = 0 < len(item.split()) <= 4 and sum(map(is_cjk, item)) <= 10
    return bool(vocabulary().term(fold(item))) or (
        is_short and not _MORE_THAN_A_NAME.search(fold(item).replace("’", "'"))
    )


def _usual_spelling(item: str) -> str:
    """A term with its own capitals: inside a sentence, "Go" is a language and "go" is not."""
    term = vocabulary().term(item)
    return next((form for form in term.spellings() if form.lower() == item.lower()), item) if term else item
