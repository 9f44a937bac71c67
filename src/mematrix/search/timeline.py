"""A reranker for the timeline. Its entries follow one another like turns of a talk, and leave their subject unsaid."""

from collections import Counter, defaultdict

from mematrix.model.record import Record
from mematrix.search.ranking import Evidence
from mematrix.store.index.terms import TIMELINE, Terms, file_of

# The share of a word's weight that an entry gets when another entry of its day has that word: by how many entries
# earlier (positive) or later the other one stands, and for anywhere else in the day.
_NEIGHBOURS = {1: 0.5, 2: 0.55, 3: 0.3, 4: 0.3, -1: 0.45, -2: 0.4, -3: 0.3}
_SAME_DAY = 0.2
_AFTER_QUESTION = 0.85  # The entry after a question is likely its answer.
_DAY_TOPIC = 0.2  # the most that all of a day's entries gain when the day keeps coming back to a word
_TELLING = 150  # A word in more memories than this says too little about the ones beside it.
_QUESTION_DISCOUNT = 0.85
_SPEAKER_BOOST = 1.5
# So many places at the top go by a memory's own words, whatever stands beside it.
LEADERS = 3


def is_diary(record: Record) -> bool:
    """Decisions and pitfalls may be kept in the timeline too, but they stand alone."""
    return record.is_timeline and record.kind == "note"


def turn_factor(record: Record, query: str) -> float:
    """An entry that asks seldom answers. One that opens with its speaker, as in "Ana: …", answers questions on them."""
    speaker = record.source.lower()
    is_speaker = record.text.lower().startswith(f"{speaker}:") and speaker in query
    return (_SPEAKER_BOOST if is_speaker else 1) * (_QUESTION_DISCOUNT if record.text.endswith(("?", "？")) else 1)


class Context:
    """What an entry gains from the query's words that it lacks and its neighbours have. Less than by having them."""

    def __init__(self, terms: Terms, evidence: list[Evidence]) -> None:
        self._entries: dict[int, float] = defaultdict(float)
        self._days: dict[int, float] = defaultdict(float)
        telling = [one for one in evidence if not one.is_partial and len(one.worths) <= _TELLING and len(evidence) > 1]
        dated = [{number: worth for number, worth in one.worths.items() if number in TIMELINE} for one in telling]
        questions = terms.questions(number for worths in dated for number in worths)
        for one, worths in zip(telling, dated, strict=True):
            self._spread(one.weight, worths, questions)

    def _spread(self, weight: float, worths: dict[int, float], questions: set[int]) -> None:
        days: dict[int, float] = {}
        near: dict[int, float] = {}
        for number, worth in worths.items():
            days[file_of(number)] = max(days.get(file_of(number), 0), worth * _SAME_DAY)
            for offset, share in _NEIGHBOURS.items():
                near[number + offset] = max(near.get(number + offset, 0), worth * share)
            if number in questions:
                near[number + 1] = max(near[number + 1], worth * _AFTER_QUESTION)
        mentions = Counter(map(file_of, worths))
        for day, credit in days.items():
            self._days[day] += weight * (credit + _DAY_TOPIC * mentions[day] / (mentions[day] + 2))
        for number in near.keys() | worths.keys():
            day_credit = days.get(file_of(number), 0)
            credit = 0 if number in worths else max(near[number], day_credit)
            self._entries[number] += weight * (credit - day_credit)

    def gain(self, number: int) -> float:
        return self._entries.get(number, 0) + self._days.get(file_of(number), 0)

    def added_to(self, scores: dict[int, float]) -> dict[int, float]:
        return {number: score + self.gain(number) for number, score in scores.items()} if self._days else scores
