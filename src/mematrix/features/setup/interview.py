"""Creating the user's store, reporting how far the interview has come, and saving its answers."""

from dataclasses import dataclass
from datetime import timedelta

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.drafting import Options, draft
from mematrix.features.memories.remember import Remembered, save
from mematrix.features.memories.validate import check_record, clean_text
from mematrix.features.setup.language import chosen_language, save_language
from mematrix.features.setup.questions import Question, list_questions
from mematrix.features.setup.table import sort_of_reply
from mematrix.features.writing import locked
from mematrix.i18n import ENGLISH, listed, marked, speaking, tr
from mematrix.language.protocol import SETUP_TAG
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
    lang: str  # en or zh, whichever the script
    known: tuple[Known, ...]
    next: Open | None
    remaining: tuple[Open, ...]  # `next` and those after it; an answer may add follow-ups or rule out others


def setup(caller: Caller, lang: str | None = None) -> Setup:
    language = chosen_language(caller, lang)
    with locked(caller, caller.store):
        caller.store.lay_out()
        # English that nobody chose may only mean that this shell has no locale, as an agent's often has not.
        if lang or language != ENGLISH:
            save_language(caller, language)
    return status(caller, lang)


def status(caller: Caller, lang: str | None = None) -> Setup:
    view = caller.view()
    records = _about_user(view)
    language = chosen_language(caller, lang)
    known, unanswered = [], []
    for question in list_questions(records):
        if question.answers:
            memories = tuple(map(view.presenter.memory, question.answers))
            known.append(Known(question.id, question.row.stage, _open(question, language).question, memories))
        elif question.is_asked:
            unanswered.append(question)
    # An answer that expires does not reopen an interview that was finished long ago.
    last_answer = max((record.at for record in records if record.at and _is_answer(record)), default=None)
    if all(each.row.expires for each in unanswered) and last_answer and caller.now() - last_answer > _ONE_SITTING:
        unanswered = []
    remaining = tuple(_open(question, language) for question in unanswered)
    lang = language.partition("-")[0]
    return Setup(caller.store.folder, caller.store.exists(), lang, tuple(known), next(iter(remaining), None), remaining)


def answer(caller: Caller, question_id: str, text: str, lang: str | None = None) -> Remembered | None:
    """Save the text under the question's label. Returns None for a reply that is no answer."""
    records = _about_user(caller.view())
    language = chosen_language(caller, lang)
    questions = {each.id: each for each in list_questions(records)}
    if question_id not in questions:
        cause = tr("'{name}' is not a question now.", name=question_id)
        raise UsageError(cause, remedy=tr("Choose one of: {names}.", names=listed(questions)), code="unknown-question")
    question = questions[question_id]
    row = question.row
    text = clean_text(text, marked("Answer")).strip()
    sort = sort_of_reply(text)
    if sort != "answer" and not (sort == "none" and row.takes_none):
        return None
    # Check the answer as it was typed too, because a label before it could hide a secret from the check.
    check_record(Record("", text, row.kind), allow_secret=False)
    with speaking(language):
        label = tr(row.label, about=question.about, today=caller.now().date())
        statement = tr("{label}: {answer}", label=label, answer=text)
    given = Options(kind=row.kind, to=row.topic or row.stage, tags=SETUP_TAG + question.id, expires=row.expires or None)
    return save(caller, [draft(caller, statement, given)], relate=False)[0]


def _about_user(view: View) -> list[Record]:
    """The personal memories that hold in every project. Only those can answer a question."""
    records = view.select(Filter(scope="global"))
    return [one for one in records if _is_answer(one) or not (one.project or one.kind in ("rejected", "state"))]


def _is_answer(record: Record) -> bool:
    return any(tag.startswith(SETUP_TAG) for tag in record.tags)


def _open(question: Question, language: str) -> Open:
    row = question.row
    topic, tag = row.topic or row.stage, SETUP_TAG + question.id
    options: dict[str, object] = {"to": topic, "kind": row.kind, "tags": (tag,)}
    command = f"mematrix remember '<the answer, as a sentence that stands alone>' --to {topic} --kind {row.kind}"
    command += f" --tag {tag}"
    if row.expires:
        options["expires"] = row.expires
        command += f" --expires {row.expires}"
    with speaking(language):
        examples = tr(row.examples).split(" / ") if row.examples else question.choices
        prompt, explanation = tr(row.ask, about=question.about), tr(row.explanation)
    return Open(question.id, row.stage, prompt, tuple(examples[:_MOST_EXAMPLES]), options, command, explanation)
