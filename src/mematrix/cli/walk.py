"""`review` at a terminal: one finding at a time, and one key for each."""

import shutil
from contextlib import closing

import typer

from mematrix.cli.output import fail, say, warn
from mematrix.errors import MematrixError
from mematrix.features.caller import Caller
from mematrix.features.review.choices import Decision, choices_for, decide
from mematrix.features.review.concerns import Concern
from mematrix.features.review.finding import Concerns, find
from mematrix.features.review.titles import CHECKS, memories_of, nothing_found
from mematrix.language.text import count, escape_invisible

_KEYS = {"keep": "k", "dismiss": "d", "replace": "r", "merge": "m", "move": "v", "forget": "f"}


def walk() -> None:
    with closing(Caller()) as caller:
        _Walk(caller).run()


class _Walk:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._steps: list[Decision | list[str]] = []  # a decision, or the keys of the concerns that were skipped
        self._told: set[str] = set()

    def run(self) -> None:
        concerns = self._find()
        if not concerns.found:
            say(nothing_found(by_meaning=concerns.by_meaning))
            return
        while True:
            skipped = {key for step in self._steps if isinstance(step, list) for key in step}
            waiting = [concern for concern in concerns.found if concern.key not in skipped]
            if (name := self._ask(waiting)) == "quit":
                break
            if name in ("skip", "next"):
                self._steps.append([one.key for one in (waiting[:1] if name == "skip" else _of_first_check(waiting))])
                continue
            try:
                self._undo() if name == "undo" else self._decide(waiting[0], name)
            except MematrixError as error:
                fail(error)
            concerns = self._find()  # one decision may settle or raise other findings
        decided = sum(isinstance(step, Decision) for step in self._steps)
        say(f"\nSettled {decided}; {count(len(concerns.found), 'finding')} left.\n")

    def _find(self) -> Concerns:
        concerns = find(self._caller, self._caller.view(), thorough=True)
        self._caller.release()
        for sentence in self._caller.warnings:
            if sentence not in self._told:
                warn(sentence)
        self._told.update(self._caller.warnings)
        return concerns

    def _ask(self, waiting: list[Concern]) -> str:
        """Show the first of these, and wait for a key that names a choice, or skip, next, undo or quit."""
        offers: dict[str, tuple[str, str]] = {}
        if waiting:
            concern = waiting[0]
            memories = memories_of(map(self._caller.view().presenter.memory, concern.records))
            self._caller.release()
            done = sum(len(step) if isinstance(step, list) else 1 for step in self._steps)
            position = f"{done + 1} of {done + len(waiting)}"
            say(f"\n## {position}: {CHECKS[concern.check]}\n{memories}{escape_invisible(concern.problem)}\n")
            offers = {_KEYS[one.name]: (one.name, one.label) for one in choices_for(concern)} | {"s": ("skip", "Skip")}
            if (alike := len(_of_first_check(waiting))) > 1:
                offers["n"] = "next", f"Skip all {alike} of these"
        else:
            say("\nThat was the last one.\n")
        offers |= {"u": ("undo", "Undo")} if self._steps else {}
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

    def _decide(self, concern: Concern, name: str) -> None:
        decision = decide(self._caller, concern, name)
        self._steps.append(decision)
        say(f"{escape_invisible(decision.summary)}\n")

    def _undo(self) -> None:
        if isinstance(step := self._steps.pop(), Decision):
            step.undo(self._caller)
            say("Undone.\n")


def _of_first_check(waiting: list[Concern]) -> list[Concern]:
    return [concern for concern in waiting if concern.check == waiting[0].check]


def _laid_out(offers: list[str]) -> str:
    """As many on a line as fit."""
    lines = [""]
    for offer in offers:
        if lines[-1] and len(lines[-1]) + len(offer) + 2 >= shutil.get_terminal_size().columns:
            lines.append("")
        lines[-1] += f"  {offer}"
    return "".join(f"{line}\n" for line in lines)
