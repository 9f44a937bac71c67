"""Creating the user's store, reporting how far the interview has come, and saving its answers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.drafting import Options, draft
from mematrix.features.memories.remember import Remembered, save
from mematrix.features.memories.validate import check_record, clean_text
from mematrix.features.setup.questions import Question, list_questions
from mematrix.features.setup.script import LANGUAGES
from mematrix.features.setup.sentences import sentence
from mematrix.features.setup.statements import tagged_questions
from mematrix.features.writing import locked
from mematrix.language.tokens import is_cjk
from mematrix.model.filters import Filter
from mematrix.model.memory import Memory
from mematrix.model.record import Record

_ONE_SITTING = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Known:
    id: str  # the question's
    stage: str
    question: str
    memories: tuple[Memory, ...]


@dataclass(frozen=True, slots=True)
class Open:
    id: str
    stage: str
    question: str
    examples: tuple[str, ...]
    save: dict[str, object]  # the options with which `remember` records an answer to it
    command: str
    explanation: str  # for someone who asks what the question means


@dataclass(frozen=True, slots=True)
class Setup:
    path: str
    exists: bool
    lang: str
    known: tuple[Known, ...]
    next: Open | None
    remaining: tuple[Open, ...]  # `next` and those after it; an answer may add follow-ups or settle others


def setup(caller: Caller, lang: str | None = None) -> Setup:
    _parse_language(lang)
    with locked(caller, caller.store):
        caller.store.lay_out()
    return status(caller, lang)


def status(caller: Caller, lang: str | None = None) -> Setup:
    view = caller.view()
    records = view.select(Filter(scope="global"))
    lang = _parse_language(lang) or _usual_language(records)
    questions = list_questions(records, lang)
    known = tuple(
        Known(each.id, each.stage, each.prompt, tuple(map(view.presenter.memory, each.answers)))
        for each in questions
        if each.answers
    )
    unanswered = [each for each in questions if not each.answers]
    # An answer that expires does not reopen an interview that was finished long ago.
    last_answer = max((record.at for record in records if record.at and tagged_questions(record)), default=None)
    if all(each.expires for each in unanswered) and last_answer and caller.now() - last_answer > _ONE_SITTING:
        unanswered = []
    remaining = tuple(map(_open, unanswered))
    return Setup(caller.store.folder, caller.store.exists(), lang, known, next(iter(remaining), None), remaining)


def answer(caller: Caller, question_id: str, text: str, lang: str | None = None) -> Remembered | None:
    records = caller.view().select(Filter(scope="global"))
    lang = _parse_language(lang) or _usual_language(records)
    # A question that is not asked of someone in this role may still be answered.
    questions = {each.id: each for fit in (False, True) for each in list_questions(records, lang, fit_role=fit)}
    if not (question := questions.get(question_id)):
        raise UsageError(f"'{question_id}' is not a question now.", remedy=f"Choose one of: {', '.join(questions)}.")
    text = clean_text(text, "The answer")
    if not (statement := sentence(question, text, caller.now().date())):
        return None
    # Check the answer as it was typed too, because the words added around it could hide a secret from the check.
    check_record(Record("", text, question.kind), allow_secret=False)
    given = Options(kind=question.kind, to=question.topic, tags=question.tag, expires=question.expires or None)
    return save(caller, [draft(caller, statement, given)], relate=False)[0]


def _open(question: Question) -> Open:
    expiry = {"expires": question.expires} if question.expires else {}
    return Open(
        question.id,
        question.stage,
        question.prompt,
        question.examples,
        {"to": question.topic, "kind": question.kind, "tags": (question.tag,), **expiry},
        f"mematrix remember '<the answer, as a sentence that stands alone>' --to {question.topic} "
        f"--kind {question.kind} --tag {question.tag}{question.expires and f' --expires {question.expires}'}",
        question.explanation,
    )


def _parse_language(lang: str | None) -> str | None:
    if not lang:
        return None
    if (code := lang.strip().lower().replace("_", "-").partition("-")[0]) not in LANGUAGES:
        raise UsageError(f"The interview is not written in '{lang}'.", remedy=f"Choose {' or '.join(LANGUAGES)}.")
    return code


def _usual_language(records: Sequence[Record]) -> str:
    """The language of the answers so far, or the system's language if there are none."""
    if answers := [record.text for record in records if tagged_questions(record)]:
        return "zh" if sum(any(map(is_cjk, text)) for text in answers) * 2 > len(answers) else "en"
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    return "zh" if locale.lower().startswith("zh") else "en"
