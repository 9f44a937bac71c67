"""Which questions of the setup interview follow from what is known.

It keeps no state. The questions are worked out afresh from the user's global memories, so a forgotten answer is asked
for again, and one given to `remember` is not.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from mematrix.features.setup import passing
from mematrix.features.setup.explanations import EXPLANATIONS
from mematrix.features.setup.roles import (
    ANY_FIELD,
    FRAMEWORKS,
    JOBS,
    JOBS_ZH,
    NOT_A_DEVELOPER,
    STUDENT,
    WRITES_NO_CODE,
    Field,
    denies_programming,
)
from mematrix.features.setup.script import SUBJECTS, Wording, fill
from mematrix.features.setup.statements import TAG, Statement
from mematrix.language.vocabulary import Group, vocabulary
from mematrix.model.record import Record

_MOST_EXAMPLES = 4
_MOST_LANGUAGES = 3
# The questions that only a programmer can answer.
FOR_PROGRAMMERS = ("tests", "database", "orm", "cloud")
_YEARS = r"\w+ years?\b(?! old)|(?<![\d今去明])(?:\d\d?|[一两二三四五六七八九十]+)[多几]? ?年(?!级)"


@dataclass(frozen=True, slots=True)
class Question:
    """One step of the interview, with the memories that answer it, if any do."""

    id: str
    stage: str  # the part of the interview in which it is asked
    topic: str  # the global topic that the answer goes to
    kind: str
    expires: str
    wording: Wording
    about: str
    examples: tuple[str, ...]
    explanation: str
    wants_name: bool  # it asks for the name of a tool
    answers: tuple[Record, ...]
    follows: str = ""  # the question whose answer led to this one

    @property
    def prompt(self) -> str:
        return fill(self.wording.prompt, self.about)

    @property
    def tag(self) -> str:
        return TAG + self.id


def list_questions(records: Iterable[Record], lang: str, *, fit_role: bool = True) -> list[Question]:
    """Every question that these memories lead to, in the order of asking."""
    questions = list(_Plan(records, lang, fit_role=fit_role).questions())
    # A follow-up to a tool that was named in passing comes straight after the answer that named it.
    for question in [each for each in reversed(questions) if each.follows]:
        place = next((n for n, each in enumerate(questions) if each.id == question.follows), len(questions))
        if place < questions.index(question):
            questions.remove(question)
            questions.insert(place + 1, replace(question, stage=questions[place].stage))
    return questions


def _choices(categories: Sequence[str], parents: Sequence[Group] = ()) -> list[str]:
    """The terms of these categories that belong to one of the parents. Each category and parent gets a turn."""
    members = {category.name: category.members for category in vocabulary().categories}
    columns = [
        [term.name for term in members[category] if not parent or parent in term.parents]
        for category in filter(None, categories)
        for parent in [term.name for term in parents] or [""]
    ]
    return list(dict.fromkeys(name for row in zip_longest(*columns) for name in row if name))


def _tells_style(statement: Statement) -> bool:
    if not statement.asked:
        return re.match(passing.HOW_TO_ANSWER, statement.plain) is not None
    pattern = passing.STYLE_WORD if "reply-language" in statement.asked else passing.HOW_TO_ANSWER
    return re.search(f"{pattern}|{passing.HOW_TO_ANSWER}", statement.plain) is not None


class _Plan:
    def __init__(self, records: Iterable[Record], lang: str, *, fit_role: bool) -> None:
        self.lang = lang
        self.statements = [
            Statement(record)
            for record in records
            if record.scope == "global" and record.kind not in ("rejected", "state")
        ]
        self.fields = list(dict.fromkeys(field for each in self.statements for field in each.fields()))
        builds_software = any(field.builds_software for field in self.fields) or self._used("web framework")
        own = [each for each in self.statements if each.is_about_me()]
        self.no_code = [each for each in own if re.search(WRITES_NO_CODE, each.plain)]
        is_denied = any(denies_programming(each.plain) for each in own)
        self.is_developer = not fit_role or not (is_denied or (self._saying(NOT_A_DEVELOPER) and not builds_software))
        self.fit_role = fit_role

    def questions(self) -> Iterator[Question]:
        yield self._ask("name")
        yield self._ask("role", also=self._saying(rf"\b(?:{JOBS})\b|{JOBS_ZH}", asked="name"))
        field = "study" if self._saying(STUDENT) else "field"
        question = self._ask(field, id="field", also=[each for each in self.statements if each.fields()])
        yield question if self.is_developer or field == "study" else replace(question, examples=())
        yield self._ask("background", also=self._saying(_YEARS))
        yield self._ask("character")
        yield from self._technical(self.fields or [ANY_FIELD])
        if self._writes_code():
            yield self._ask("editor")
        if editors := self._used("editor"):
            yield self._ask("theme", editors[0].name, follows=self._named_in_passing(editors[0], "editor"))
        yield self._ask("reply-language")
        yield self._ask("reply-style", also=[each for each in self.statements if _tells_style(each)])
        yield self._ask("workflow")
        yield self._ask("rule", also=[each for each in self.statements if each.record.kind == "rule"])
        yield self._ask("current")
        placed = self._in_passing(passing.WHERE_I_AM) + [
            each for each in self.statements if each.opens_with(passing.I_LIVE_IN)
        ]
        yield self._ask("timezone", also=self._saying(r"\b(?:utc|gmt) ?[+-]|time ?zone|时区") + placed)

    def _technical(self, fields: list[Field]) -> Iterator[Question]:
        if self.no_code:
            yield self._ask("coding", also=self.no_code, id="language")
        elif self.is_developer or self.fields:
            yield self._ask("language", fields[0].zh if self.lang == "zh" else fields[0].en, fields[0].languages)
        else:
            yield self._ask("coding", choices=("Python", "JavaScript", "SQL"), id="language")
        languages = self._used("language")[:_MOST_LANGUAGES]
        yield from self._frameworks(languages, [category for field in fields for category in field.frameworks])
        yield from self._follow_up("components", self._used("frontend framework"))
        yield from self._follow_up("packages", languages)
        if self.is_developer:
            yield from self._follow_up("tests", languages)
        if not self.fit_role or (self.is_developer and self._writes_code() and any(f.has_servers for f in fields)):
            yield self._ask("database")
            if (databases := self._used("database")) and languages and (orms := _choices(["orm"], languages)):
                yield self._ask(
                    "orm", databases[0].name, orms, follows=self._named_in_passing(databases[0], "database")
                )
            yield self._ask("cloud")
        yield self._ask("system", also=self._in_passing(passing.MY_COMPUTER))

    def _frameworks(self, languages: list[Group], categories: list[str]) -> Iterator[Question]:
        for language in languages:
            choices = _choices(categories, [language]) or ([] if self.fit_role else _choices(FRAMEWORKS, [language]))
            if choices:
                named = [
                    each
                    for each in self.statements
                    if any(language.name in term.parents for term in each.names(FRAMEWORKS))
                ]
                slug = language.name.lower().replace("+", "p").replace("#", "sharp")
                subject = "framework" if self.is_developer else "libraries"
                follows = self._named_in_passing(language, "language")
                yield self._ask(subject, language.name, choices, also=named, id=f"framework-{slug}", follows=follows)

    def _follow_up(self, name: str, parents: list[Group]) -> Iterator[Question]:
        """Ask about the first parent for which there is a choice to make: Rust has only Cargo."""
        for parent in parents:
            if len(choices := _choices([SUBJECTS[name].category], [parent])) > 1:
                yield self._ask(name, parent.name, choices)
                return

    def _used(self, category: str) -> list[Group]:
        return list(dict.fromkeys(term for each in self.statements for term in each.names([category])))

    def _saying(self, pattern: str, asked: str = "") -> list[Statement]:
        return [each for each in self.statements if (not asked or asked in each.asked) and each.says_of_work(pattern)]

    def _in_passing(self, pattern: str) -> list[Statement]:
        """The answers that have such a clause, apart from those about servers and about what agents must do."""
        answers = (
            each for each in self.statements if each.asked - {"cloud", "database", "rule", "workflow", "current"}
        )
        return [each for each in answers if each.opens_with(pattern)]

    def _writes_code(self) -> bool:
        return not self.fit_role or not self.no_code

    def _named_in_passing(self, term: Group, own_question: str) -> str:
        """The question in whose answer the term was first named, unless that is the term's own question."""
        asked = next(each.asked for each in self.statements if term in each.terms)
        return "" if own_question in asked else min(asked, default="")

    def _ask(
        self,
        name: str,
        about: str = "",
        choices: Sequence[str] = (),
        *,
        also: Sequence[Statement] = (),
        id: str = "",
        follows: str = "",
    ) -> Question:
        subject, id = SUBJECTS[name], id or name
        wording = subject.zh if self.lang == "zh" else subject.en
        answers = tuple(
            each.record
            for each in self.statements
            if id in each.asked or each in also or each.names([subject.category]) or each.opens_with(subject.pattern)
        )
        topic = subject.topic or subject.stage
        return Question(
            id=id,
            stage=subject.stage,
            topic=topic,
            kind="rule" if name == "rule" else "preference" if topic == "preferences" else "fact",
            expires=subject.expires,
            wording=wording,
            about=about,
            examples=tuple(choices or wording.examples or _choices([subject.category]))[:_MOST_EXAMPLES],
            explanation=(EXPLANATIONS.get(name) or EXPLANATIONS[id])[self.lang],
            wants_name=topic == "technical" or bool(subject.category),
            answers=answers,
            follows=follows,
        )
