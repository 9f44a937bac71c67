"""Which memories deserve to interrupt a prompt. Usually none does."""

from __future__ import annotations

import re
from collections import Counter

from mematrix.language import cues
from mematrix.language.prompts import persons_words
from mematrix.language.words import ERROR_WORDS
from mematrix.ledger.view import View
from mematrix.model.filters import EVERYTHING
from mematrix.model.kinds import HANDOFF, kind_named
from mematrix.model.record import Record
from mematrix.search.candidates import Candidate, Retrieval
from mematrix.search.meaning import Meaning, Warn, unheard
from mematrix.search.query import Query

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mematrix.search.similarity import Similarities

MOST = 5

# By keywords alone.
_ENOUGH_WORDS = 1.55
_URGENCY_SHARE = 0.2
_CHANCE_SHARE = 0.5
_WHOLE_SHARE, _WHOLE_BONUS = 0.8, 0.9
_NEED_SHARE = 0.15  # of a prompt's length. A phrase of `needed_for` that takes up so much is what it asks about.
_SUBJECT_SHARE, _SUBJECT_BONUS = 0.4, 0.5
# "Fixed the failing test" is very near the prompt "fix the failing test", and no help with it. So a report of what
# happened needs twice the words, with the model too.
_EVENT_MARGIN = 2
# With the model, all as cosines.
_ENOUGH_COSINE = 0.75
_WORD_COSINE, _URGENCY_COSINE = 0.055, 0.025
_CROWDING_SHARE, _USUAL_CROWDING, _LEAST_CROWDING = 0.3, 0.68, 0.6

_OPENING, _ERRORS, _ENDING = 300, 400, 200  # characters of a long prompt that are searched for
_LINE = 200
_DIGITS = dict.fromkeys(b"0123456789")
# A line of a log or a stack trace: it opens with a time, a level, a client's address or a frame.
_LOGGED = r"""(?mx)^[ \t]*(?:[\w.-]+\ +\|\ )?\[?(?:
    (?:[\d/-]{5,10}[ T]|[A-Z][a-z]{2}\ +\d+\ )?\d\d:\d\d:\d\d | (?:TRACE|DEBUG|INFO|WARN|WARNING)(?:[]:]|\ +[^a-z\ ])
    | [\d.]{7,15}\ -\  | File\ " | at\ [\w.$<>/]+\ ?\(
).*\n?"""
_PASSED = r".*(?:\bPASS(?:ED)?\b|\.\.\. ok\b|[✓✔])"  # A test that passes may have "error" in its name.
_ALLOWANCE = 300  # The user is waiting, so only a few new memories are embedded.


def for_prompt(view: View, prompt: str, warn: Warn = unheard) -> list[Record]:
    """Current memories of this project or of none, best first."""
    query = Query(_gist(prompt), None, is_prompt=True)
    if not query.concepts or cues.is_acknowledgement(query.text):
        return []
    similar = Meaning(view, warn, _ALLOWANCE).compare(query.text)
    found = candidates(view, query, similar)
    asked = query.text.lower()
    words = {one: _words(one, asked) for one in found}
    # Those that have no vector yet are judged as if there were no model.
    by_words = _by_words(words)
    margins = {one: margin for one, margin in by_words.items() if one.cosine is None}
    if similar:
        margins |= _by_meaning(words, similar)
    enough = (one for one in sorted(margins, key=margins.__getitem__, reverse=True) if margins[one] >= 1)
    return [one.record for one in enough if by_words[one] >= _EVENT_MARGIN or not cues.is_report(one.record)][:MOST]


def candidates(view: View, query: Query, similar: Similarities | None) -> list[Candidate]:
    """The best matches among the memories that an agent here may be told unasked."""
    found = Retrieval(view, query, EVERYTHING, similar).best()
    return [one for one in found if one.record.kind != HANDOFF]


def _words(one: Candidate, prompt: str) -> float:
    """A short prompt has too few words to clear the bar. So holding all of it counts, or much of it in a warning."""
    if one.words.coverage >= _WHOLE_SHARE or len(one.need_in(prompt)) >= _NEED_SHARE * len(prompt):
        return one.words.score + _WHOLE_BONUS
    if _urgency(one) > 0 and one.words.coverage >= _SUBJECT_SHARE:
        return one.words.score + _SUBJECT_BONUS
    return one.words.score


def chance(found: list[Candidate]) -> float:
    """The part of a score that is put down to chance, because several memories reach it."""
    scores = sorted((one.words.score for one in found), reverse=True)
    return _CHANCE_SHARE * scores[MOST - 1] if len(scores) >= MOST else 0


def _by_words(words: dict[Candidate, float]) -> dict[Candidate, float]:
    """Each memory's worth as a share of what is enough."""
    least = chance(list(words))
    return {one: (words[one] - least) * (1 + _URGENCY_SHARE * _urgency(one)) / _ENOUGH_WORDS for one in words}


def _by_meaning(words: dict[Candidate, float], similar: Similarities) -> dict[Candidate, float]:
    """The same with the model. A memory that is near many others is near many prompts, so it must be nearer still."""
    worths = {
        one: one.cosine + _WORD_COSINE * words[one] + _URGENCY_COSINE * _urgency(one)
        for one in words
        if one.cosine is not None
    }
    least = _ENOUGH_COSINE - _CROWDING_SHARE * (_USUAL_CROWDING - _LEAST_CROWDING)
    hopeful = [one for one in sorted(worths, key=worths.__getitem__, reverse=True)[: 2 * MOST] if worths[one] >= least]
    return {
        one: (worths[one] - _CROWDING_SHARE * (max(crowding, _LEAST_CROWDING) - _USUAL_CROWDING)) / _ENOUGH_COSINE
        for one, crowding in zip(hopeful, similar.crowding([one.number for one in hopeful]), strict=True)
    }


def _urgency(one: Candidate) -> int:
    """A warning is worth more than a fact, and a preference or a note less. A convention warns of nothing."""
    kind = one.record.kind
    if kind in ("preference", "note"):
        return -1
    if kind_named(kind).is_urgent and kind != "convention":
        return 1
    return 0


def asking(prompt: str) -> str:
    """The opening and the ending of what the person wrote, where people ask, less the lines of any log."""
    words = re.sub(_LOGGED, "", persons_words(prompt)).strip()
    if len(words) <= _OPENING + _ENDING:
        return words
    return f"{words[:_OPENING]}\n{words[-_ENDING:]}"


def _gist(prompt: str) -> str:
    """A short prompt whole. Of a long one, or one with a log: what it asks, and the errors that it quotes."""
    words = persons_words(prompt)
    if len(words) <= _OPENING + _ERRORS + _ENDING and not re.search(_LOGGED, words):
        return words
    asked = asking(words)
    errors = "\n".join(line for line in error_lines(words) if line not in asked)
    return f"{asked}\n{errors[:_ERRORS]}".strip()


def error_lines(log: str, following: int = 0) -> list[str]:
    """Its lines that report a failure, each with so many after it, the rarest first. Numbers don't tell lines apart."""
    lower = log.encode("utf-8", "replace").lower().decode()  # `str.lower` can change a text's length
    starts = set()
    for word in ERROR_WORDS:
        end = 0
        while (place := lower.find(word, end)) >= 0:
            earliest = max(place - _LINE // 2, 0)
            starts.add(log.rfind("\n", earliest, place) + 1 or earliest)
            end = place + len(word)
    lines = ["\n".join(log[start : start + _LINE].split("\n")[: 1 + following]) for start in sorted(starts)]
    lines = [line for line in lines if not re.match(_PASSED, line)]
    shapes = [line.translate(_DIGITS) for line in lines]
    examples, counts = dict(zip(shapes, lines, strict=True)), Counter(shapes)
    return [examples[shape] for shape in sorted(counts, key=counts.__getitem__)]
