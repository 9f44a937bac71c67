"""`review` at a terminal: one finding at a time, and one key for each."""

import shutil

import typer

from mematrix.backend import Backend
from mematrix.cli.output import fail, say, warn
from mematrix.errors import MematrixError
from mematrix.features.review.agenda import Agenda, Item
from mematrix.features.review.choices import Decision
from mematrix.features.review.titles import CHECKS, memories_of, nothing_found
from mematrix.language.text import count, escape_invisible

_KEYS = {"keep": "k", "dismiss": "d", "replace": "r", "merge": "m", "move": "v", "forget": "f", "restore": "b"}
# By the key that picks it, the name of an action and its label.
Offers = dict[str, tuple[str, str]]


def walk() -> None:
    with Backend() as backend:
        _Walk(backend).run()


class _Walk:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._steps: list[Decision | list[str]] = []  # a decision, or the keys of the findings that were skipped
        self._warned: set[str] = set()

    def run(self) -> None:
        agenda = self._find()
        if not agenda.items:
            say(nothing_found(by_meaning=agenda.by_meaning))
            return
        while True:
            skipped = {key for step in self._steps if isinstance(step, list) for key in step}
            waiting = [item for item in agenda.items if item.key not in skipped]
            match action := self._ask(waiting):
                case "quit":
                    break
                case "skip":
                    self._steps.append([waiting[0].key])
                case "next":
                    self._steps.append([item.key for item in _of_first_check(waiting)])
                case _:
                    self._change(action, waiting)
                    agenda = self._find()  # one decision may settle or raise other findings
        decided = sum(isinstance(step, Decision) for step in self._steps)
        say(f"\nSettled {decided}; {count(len(agenda.items), 'finding')} left.\n")

    def _find(self) -> Agenda:
        agenda = self._backend.agenda()
        self._warn()
        return agenda

    def _warn(self) -> None:
        for sentence in self._backend.warnings:
            if sentence not in self._warned:
                self._warned.add(sentence)
                warn(sentence)

    def _ask(self, waiting: list[Item]) -> str:
        """Show the first of these, and wait for a key that names a choice, or skip, next, undo or quit."""
        offers: Offers = {}
        if waiting:
            finding = waiting[0].finding
            done = sum(len(step) if isinstance(step, list) else 1 for step in self._steps)
            say(f"\n## {done + 1} of {done + len(waiting)}: {CHECKS[finding.check]}\n")
            say(f"{memories_of(finding.memories)}{escape_invisible(finding.problem)}\n")
            offers = {_KEYS[choice.name]: (choice.name, choice.label) for choice in waiting[0].choices}
            offers["s"] = "skip", "Skip"
            if (alike := len(_of_first_check(waiting))) > 1:
                offers["n"] = "next", f"Skip all {alike} of these"
        else:
            say("\nThat was the last one.\n")
        if self._steps:
            offers["u"] = "undo", "Undo"
        offers["q"] = "quit", "Quit"
        say(escape_invisible(_laid_out([f"[{key}] {label}" for key, (_, label) in offers.items()])))
        while True:
            try:
                pressed = typer.getchar().lower()
            except (KeyboardInterrupt, EOFError):
                return "quit"
            if pressed in offers:
                return offers[pressed][0]
            if not pressed or (not waiting and pressed in "\r\n"):
                return "quit"

    def _change(self, action: str, waiting: list[Item]) -> None:
        try:
            if action != "undo":
                decision = self._backend.decide(waiting[0], action)
                self._steps.append(decision)
                say(f"{escape_invisible(decision.summary)}\n")
            elif isinstance(step := self._steps.pop(), Decision):
                self._backend.undo(step)
                say("Undone.\n")
        except MematrixError as error:
            fail(error)
        self._warn()


def _of_first_check(waiting: list[Item]) -> list[Item]:
    return [item for item in waiting if item.finding.check == waiting[0].finding.check]


def _laid_out(offers: list[str]) -> str:
    """As many on a line as fit."""
    lines = [""]
    for offer in offers:
        if lines[-1] and len(lines[-1]) + len(offer) + 2 >= shutil.get_terminal_size().columns:
            lines.append("")
        lines[-1] += f"  {offer}"
    return "".join(f"{line}\n" for line in lines)
