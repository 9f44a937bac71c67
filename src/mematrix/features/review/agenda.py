"""The findings as a person works through them, at a terminal or in the dashboard."""

from dataclasses import dataclass

from mematrix.features.caller import Caller
from mematrix.features.review.choices import Choice, choices_for
from mematrix.features.review.concerns import Concern
from mematrix.features.review.finding import find
from mematrix.features.review.report import Finding, present
from mematrix.ledger.view import View


@dataclass(frozen=True, slots=True)
class Item:
    key: str  # stays the same until one of its memories changes
    finding: Finding
    choices: list[Choice]
    concern: Concern  # what `decide` works on

    def is_about(self, memory_id: str) -> bool:
        return any(memory.id == memory_id for memory in self.finding.memories)


@dataclass(frozen=True, slots=True)
class Agenda:
    items: list[Item]  # the most harmful first
    cut_short: list[str]  # the checks that found more than is listed
    uncompared: int  # memories that are not compared with the others yet
    by_meaning: bool


def agenda(caller: Caller, view: View, *, thorough: bool = False) -> Agenda:
    concerns = find(caller, view, thorough=thorough)
    items = [Item(one.key, present(view, one), choices_for(view, one), one) for one in concerns.found]
    return Agenda(items, concerns.cut_short, concerns.uncompared, concerns.by_meaning)
