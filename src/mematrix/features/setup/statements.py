"""What a memory already tells the interview about the user."""

import re
from collections.abc import Iterator, Sequence

from mematrix.features.setup.roles import FIELDS, Field
from mematrix.features.setup.script import SUBJECTS
from mematrix.language.dedup import tool_statement
from mematrix.language.tokens import fold, simplify
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.model.record import Record

TAG = "setup-"

_CLAUSE_BREAK = re.compile(
    r"(?i)[,;。!]|\. | but | and (?=i\b|my )|(?= (?:over|instead of|rather than|not) |而不是|但)"
)
_DENIAL = re.compile(
    r"(?i)\b(?:not|no|never|hate|dislike|avoid|without|used to|stopped|over|instead of|rather than)\b|n't"
    r"|[不没]|讨厌|以前|曾经|之前"
)
_USE = re.compile(
    r"(?i)i(?:'m| am)? (?:\w+ly |also |always |often )?"
    r"(?:us(?:e|ing)|write|code|program|develop|work|prefer|like|deploy)\b"
    r"|我(?:平时|一般|通常|主要|一直|比较|[也只都很最])*(?:在?使?用(?![了过])|写|喜欢|偏好|习惯)"
)
# After a denial, a clause that starts like this says what is so: "No framework, just sqlc".
_AFFIRMS = re.compile(r"(?i)(?:just|only|mostly|mainly|now|i|we)\b|[就只我用]|直接|主要|现在")
# Answers in which people describe their work, and name its tools in passing.
_INTRODUCTIONS = {"name", "role", "field"}
_ABOUT_ME = {"background", "character", "language"}


def tagged_questions(record: Record) -> set[str]:
    """The ids of the questions that a memory was saved in answer to."""
    return {tag.removeprefix(TAG) for tag in record.tags if tag.startswith(TAG)}


def _is_in(term: Group, categories: Sequence[str]) -> bool:
    return any(category.name in categories for category in term.categories)


def _affirmed(text: str) -> Iterator[str]:
    """The clauses that deny nothing. A denial carries on through a list: "I don't use Vim, Emacs or nano"."""
    is_denied = False
    for clause in map(str.strip, _CLAUSE_BREAK.split(text)):
        is_denied = bool(_DENIAL.search(clause)) or (is_denied and not _AFFIRMS.match(clause))
        if not is_denied:
            yield clause


class Statement:
    """What one memory says of the user. Anything denied, past or about other people is left out."""

    def __init__(self, record: Record) -> None:
        self.record = record
        text = fold(record.text[:400]).replace("’", "'").replace("**", "")
        self.plain = simplify(text).lower()  # with its denials
        self.clauses = list(_affirmed(text))
        self.asked = tagged_questions(record)
        self.is_introduction = bool(self.asked & _INTRODUCTIONS)
        label = re.match(r"(?i)(?:my (?:main |favou?rite )?|我的)?(.{1,24}?) ?(?::| is | are |是)", text)
        self.labels = {category.name for category in vocabulary().named_categories(label[1])} if label else set()
        is_about_tools = any(SUBJECTS[name].category for name in self.asked & SUBJECTS.keys()) or any(
            name.startswith("framework-") for name in self.asked
        )
        self.stated_use = tool_statement(record.text)
        self.runs_elsewhere = re.search(r"(?i)deploy|server|部署|服务器", text) is not None
        says_use = is_about_tools or self.is_introduction or self.labels or any(map(_USE.match, self.clauses))
        # Someone called Julia or Ruby need not program in it.
        self._tool_clauses = self.clauses[1:] if "name" in self.asked else self.clauses
        self.terms = list(dict.fromkeys(self._find_terms())) if says_use else []

    def _find_terms(self) -> Iterator[Group]:
        for clause in self._tool_clauses:
            for _, _, groups in vocabulary().scan(clause):
                yield from (group for group in groups if group.role == "term")
            if "language" in self.asked | self.labels or self.is_introduction:
                # Where languages are the subject, or after "write", "go" and "rust" need no capital.
                before = r"(?:write |writing |in |mostly |[写用] ?)" if self.is_introduction else r"(?<![\w+#'-])"
                words = map(vocabulary().term, re.findall(before + r"([a-z]+)(?![\w+#'-])", clause, re.ASCII))
                yield from (term for term in words if term and _is_in(term, ["language"]))

    def names(self, categories: Sequence[str]) -> list[Group]:
        # "I use Redis as my cache" names no database, and "I deploy to Linux" is not about the user's own machine.
        if self.stated_use and not any(category.name in categories for category in self.stated_use[2]):
            return []
        if "operating system" in categories and self.runs_elsewhere:
            return []
        return [term for term in self.terms if _is_in(term, categories)]

    def opens_with(self, pattern: str) -> bool:
        return bool(pattern) and any(re.match(pattern, clause.lower()) for clause in self.clauses)

    def is_about_me(self) -> bool:
        """Whether it describes the person, so that what it denies is denied of them."""
        return self.is_introduction or bool(self.asked & _ABOUT_ME) or self.plain.startswith(("i ", "i'm ", "我"))

    def says_of_work(self, pattern: str) -> bool:
        """Whether this describes the user's work, in words that match the pattern."""
        is_about_work = self.is_introduction or self.opens_with(
            SUBJECTS["role"].pattern + r"|i (?:\w+ly )?(?:work on|build|write|do) |我(?:主要)?(?:做|从事)"
        )
        return is_about_work and re.search(pattern, " ".join(self.clauses).lower()) is not None

    def fields(self) -> list[Field]:
        return [field for field in FIELDS if self.says_of_work(field.cues)]
