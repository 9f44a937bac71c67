"""Which questions of the table follow from what is known.

The interview keeps no state of its own. The questions are worked out afresh from the user's memories, so a forgotten
answer is asked for again.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from mematrix.features.setup.table import Row, Work, plain, sort_of_reply, table
from mematrix.i18n import LANGUAGES, speaking, tr
from mematrix.language.dedup import tool_statement
from mematrix.language.protocol import SETUP_TAG
from mematrix.language.tokens import fold
from mematrix.language.vocabulary import vocabulary
from mematrix.model.record import Record


@dataclass(frozen=True, slots=True)
class Question:
    id: str
    row: Row
    about: str  # the term of an earlier answer that it follows up, such as "Go"
    choices: Sequence[str]  # terms to give as examples
    answers: Sequence[Record]
    is_asked: bool  # one that is not asked can still be answered by a program


def list_questions(records: Sequence[Record]) -> list[Question]:
    """Every question that these memories lead to, in the order of asking."""
    questions: list[Question] = []
    for row in table().rows:
        work = _line_of_work(_answers_to(questions, "field") + _answers_to(questions, "role"))
        if row.follows:
            questions += _follow_ups(row, work, _answers_to(questions, row.follows), records)
            continue
        is_wanted = not row.optional or row.id in work.asks
        is_ruled_out = any(map(_says_none, _answers_to(questions, row.unless_none)))
        answers = _find_answers(row.id, row, records)
        questions.append(Question(row.id, row, "", _choices(row, work), answers, is_wanted and not is_ruled_out))
    return questions


def _follow_ups(row: Row, work: Work, earlier: Sequence[Record], records: Sequence[Record]) -> Iterator[Question]:
    terms = _terms_in(earlier, row.about)
    if not row.per_term:
        # Ask about the first term that leaves a choice. Rust has only Cargo, so there is nothing to ask.
        for term in terms:
            if len(choices := _choices(row, work, term)) > 1:
                yield Question(row.id, row, term, choices, _find_answers(row.id, row, records), is_asked=True)
                break
        return
    # Terms with the same most popular choice, such as TypeScript and JavaScript, share one question.
    by_first_choice: dict[str, str] = {}
    for term in terms:
        if choices := _choices(row, work, term):
            by_first_choice.setdefault(choices[0], term)
    asked = list(by_first_choice.values())[: row.per_term]
    for term in terms:
        slug = term.lower().replace("+", "p").replace("#", "sharp")
        question_id = f"{row.id}-{slug}"
        answers = _find_answers(question_id, row, records)
        yield Question(question_id, row, term, _choices(row, work, term), answers, term in asked)


def _answers_to(questions: Sequence[Question], row_id: str) -> list[Record]:
    return [answer for question in questions if question.row.id == row_id for answer in question.answers]


def _find_answers(question_id: str, row: Row, records: Sequence[Record]) -> list[Record]:
    """The memories that have the question's tag, or that plainly answer it, such as "My name is Lin"."""
    openings = (*row.openings, *(f"{plain(_label(row, language))}:" for language in LANGUAGES))
    return [
        record
        for record in records
        if SETUP_TAG + question_id in record.tags
        or plain(record.text[:80]).startswith(openings)
        or _names_tool(record, row)
    ]


def _label(row: Row, language: str) -> str:
    with speaking(language):
        return tr(row.label)


def _names_tool(record: Record, row: Row) -> bool:
    """Whether all that the memory says is which tool of the row's category is used: "I use pnpm"."""
    if not row.category or not (statement := tool_statement(record.text)):
        return False
    _, _, categories = statement
    return any(category.name == row.category for category in categories)


def _says_none(answer: Record) -> bool:
    _, _, typed = plain(answer.text).partition(":")
    return bool(typed) and sort_of_reply(typed) == "none"


def _line_of_work(answers: Sequence[Record]) -> Work:
    said = "".join(f"{plain(answer.text)} " for answer in answers)
    for work in table().lines_of_work:
        if any(word in said for word in work.words):
            return work
    return table().lines_of_work[-1]


def _terms_in(answers: Sequence[Record], category: str) -> list[str]:
    """The terms of a category that these answers name, in their order."""
    names = []
    for answer in answers:
        for word in re.findall(r"[A-Za-z](?:[A-Za-z0-9+#]|[.'’-](?=[A-Za-z]))*", fold(answer.text)):
            term = vocabulary().term(word)
            if term and any(group.name == category for group in term.categories):
                names.append(term.name)
    return list(dict.fromkeys(names))


def _choices(row: Row, work: Work, parent: str = "") -> Sequence[str]:
    """The terms that might answer a question, most popular first. With a parent, only those that belong to it."""
    if row.category == "language":
        return work.languages
    categories = work.frameworks if row.category == "framework" else [row.category]
    columns = [
        [term.name for term in category.members if not parent or parent in term.parents]
        for category in vocabulary().categories
        if category.name in categories
    ]
    # Take one from each category in turn, so that the first few examples show them all.
    return list(dict.fromkeys(name for names in zip_longest(*columns) for name in names if name))
