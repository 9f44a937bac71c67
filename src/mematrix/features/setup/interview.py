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
from mematrix.features.setup.table import sort_of_reply, table
from mematrix.features.writing import locked
from mematrix.i18n import marked
from mematrix.language.protocol import SETUP_TAG
from mematrix.language.tokens import is_cjk
from mematrix.ledger.view import View
from mematrix.model.filters import Filter
from mematrix.model.memory import Memory
from mematrix.model.record import Record

_ONE_SITTING = timedelta(days=1)
_MOST_EXAMPLES = 4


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
    remaining: tuple[Open, ...]  # `next` and those after it; an answer may add follow-ups or rule out others


def setup(caller: Caller, lang: str | None = None) -> Setup:
    _parse_language(lang)
    with locked(caller, caller.store):
        caller.store.lay_out()
    return status(caller, lang)


def status(caller: Caller, lang: str | None = None) -> Setup:
    view = caller.view()
    records = _about_user(view)
    lang = _parse_language(lang) or _usual_language(records)
    known, unanswered = [], []
    for question in list_questions(records):
        if question.answers:
            memories = tuple(map(view.presenter.memory, question.answers))
            known.append(Known(question.id, question.row.stage, _prompt(question, lang), memories))
        elif question.is_asked:
            unanswered.append(question)
    # An answer that expires does not reopen an interview that was finished long ago.
    last_answer = max((record.at for record in records if record.at and _is_answer(record)), default=None)
    if all(each.row.expires for each in unanswered) and last_answer and caller.now() - last_answer > _ONE_SITTING:
        unanswered = []
    remaining = tuple(_open(question, lang) for question in unanswered)
    return Setup(caller.store.folder, caller.store.exists(), lang, tuple(known), next(iter(remaining), None), remaining)


def answer(caller: Caller, question_id: str, text: str, lang: str | None = None) -> Remembered | None:
    """Save the text under the question's label. Returns None for a reply that is no answer."""
    records = _about_user(caller.view())
    lang = _parse_language(lang) or _usual_language(records)
    questions = {each.id: each for each in list_questions(records)}
    if question_id not in questions:
        remedy = f"Choose one of: {', '.join(questions)}."
        raise UsageError(f"'{question_id}' is not a question now.", remedy=remedy, code="unknown-question")
    question = questions[question_id]
    row = question.row
    text = clean_text(text, marked("Answer")).strip()
    sort = sort_of_reply(text)
    if sort != "answer" and not (sort == "none" and row.takes_none):
        return None
    # Check the answer as it was typed too, because a label before it could hide a secret from the check.
    check_record(Record("", text, row.kind), allow_secret=False)
    label = row.wordings[lang].label.format(about=question.about, today=caller.now().date())
    statement = table().words[lang]["answer"].format(label=label, answer=text)
    given = Options(kind=row.kind, to=row.topic or row.stage, tags=SETUP_TAG + question.id, expires=row.expires or None)
    return save(caller, [draft(caller, statement, given)], relate=False)[0]


def _about_user(view: View) -> list[Record]:
    """The personal memories that hold in every project. Only those can answer a question."""
    records = view.select(Filter(scope="global"))
    return [one for one in records if _is_answer(one) or not (one.project or one.kind in ("rejected", "state"))]


def _is_answer(record: Record) -> bool:
    return any(tag.startswith(SETUP_TAG) for tag in record.tags)


def _prompt(question: Question, lang: str) -> str:
    return question.row.wordings[lang].ask.format(about=question.about)


def _open(question: Question, lang: str) -> Open:
    row, wording = question.row, question.row.wordings[lang]
    topic, tag = row.topic or row.stage, SETUP_TAG + question.id
    options: dict[str, object] = {"to": topic, "kind": row.kind, "tags": (tag,)}
    command = f"mematrix remember '<the answer, as a sentence that stands alone>' --to {topic} --kind {row.kind}"
    command += f" --tag {tag}"
    if row.expires:
        options["expires"] = row.expires
        command += f" --expires {row.expires}"
    examples = tuple(wording.examples or question.choices)[:_MOST_EXAMPLES]
    return Open(question.id, row.stage, _prompt(question, lang), examples, options, command, wording.explanation)


def _parse_language(lang: str | None) -> str | None:
    if not lang:
        return None
    code = lang.strip().lower().replace("_", "-").partition("-")[0]
    if code not in table().words:
        raise UsageError(
            f"The interview is not written in '{lang}'.", remedy="Choose en or zh.", code="unknown-language"
        )
    return code


def _usual_language(records: Sequence[Record]) -> str:
    """The language of most answers so far, or the system's language if there are none."""
    if answers := [record.text for record in records if _is_answer(record)]:
        is_chinese = sum(any(map(is_cjk, text)) for text in answers) * 2 > len(answers)
    else:
        locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
        is_chinese = locale.lower().startswith("zh")
    return "zh" if is_chinese else "en"
