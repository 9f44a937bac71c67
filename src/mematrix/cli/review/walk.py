"""`review` at a terminal: one finding at a time, and one key for each."""

import shutil
from unicodedata import normalize

import typer
from rich.cells import cell_len

from mematrix.backend import Backend
from mematrix.cli.output import fail, say, warn
from mematrix.errors import MematrixError
from mematrix.features.review.agenda import Item
from mematrix.features.review.choices import Decision
from mematrix.features.review.titles import CHECKS, memories_of, nothing_found
from mematrix.i18n import plural, tr
from mematrix.language.text import escape_invisible

_KEYS = {"keep": "k", "dismiss": "d", "replace": "r", "merge": "m", "move": "v", "forget": "f", "restore": "b"}
_KEYS |= {"skip": "s", "next": "n", "undo": "u", "quit": "q"}


class Walk:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._steps: list[Decision | list[str]] = []  # a decision, or the keys of the findings that were skipped
        self._warned: set[str] = set()

    def run(self) -> None:
        agenda = self._backend.agenda()
        self._warn()
        if not agenda.items:
            say(nothing_found(by_meaning=agenda.by_meaning))
            return
        while True:
            skipped = {key for step in self._steps if isinstance(step, list) for key in step}
            waiting = [item for item in agenda.items if item.key not in skipped]
            alike = [item.key for item in waiting if item.finding.check == waiting[0].finding.check]
            match action := _pick(self._show(waiting, len(alike)), is_over=not waiting):
                case "quit":
                    break
                case "skip":
                    self._steps.append(alike[:1])
                case "next":
                    self._steps.append(alike)
                case _:
                    self._change(action, waiting)
                    agenda = self._backend.agenda()  # one decision may settle or raise other findings
                    self._warn()
        done, left = sum(isinstance(step, Decision) for step in self._steps), len(agenda.items)
        summary = plural(left, "Settled {done}; {n} finding left.", "Settled {done}; {n} findings left.", done=done)
        say(f"\n{summary}\n")

    def _warn(self) -> None:
        for sentence in self._backend.warnings:
            if sentence not in self._warned:
                self._warned.add(sentence)
                warn(sentence)

    def _show(self, waiting: list[Item], alike: int) -> dict[str, str]:
        """Show the first of these. Returns the label of each action that is on offer, by its name."""
        offers = {}
        if waiting:
            finding = waiting[0].finding
            done = sum(len(step) if isinstance(step, list) else 1 for step in self._steps)
            check = tr(CHECKS[finding.check])
            title = tr("{number} of {total}: {check}", number=done + 1, total=done + len(waiting), check=check)
            say(f"\n## {title}\n{memories_of(finding.memories)}{escape_invisible(finding.problem)}\n")
            offers = {choice.name: choice.label for choice in waiting[0].choices} | {"skip": tr("Skip")}
        else:
            say("\n" + tr("That was the last one.") + "\n")
        if alike > 1:
            offers["next"] = tr("Skip all {n} of these", n=alike)
        if self._steps:
            offers["undo"] = tr("Undo")
        return offers | {"quit": tr("Quit")}

    def _change(self, action: str, waiting: list[Item]) -> None:
        try:
            if action != "undo":
                decision = self._backend.decide(waiting[0], action)
                self._steps.append(decision)
                say(f"{escape_invisible(decision.summary)}\n")
            elif isinstance(step := self._steps.pop(), Decision):
                self._backend.undo(step)
                say(tr("Undone.") + "\n")
        except MematrixError as error:
            fail(error)
        self._warn()


def _pick(offers: dict[str, str], *, is_over: bool) -> str:
    """List the offers, as many on a line as fit, and wait for the key of one."""
    lines = [""]
    for name, label in offers.items():
        offer = escape_invisible(f"  [{_KEYS[name]}] {label}")
        if lines[-1] and cell_len(lines[-1] + offer) >= shutil.get_terminal_size().columns:
            lines.append("")
        lines[-1] += offer
    say("\n".join(lines) + "\n")
    actions = {_KEYS[name]: name for name in offers}
    while True:
        try:
            pressed = normalize("NFKC", typer.getchar()).lower()  # An input method may send a full-width letter.
        except (KeyboardInterrupt, EOFError):
            return "quit"
        if pressed in actions:
            return actions[pressed]
        if not pressed or (is_over and pressed in "\r\n"):
            return "quit"
        if not pressed.isascii():
            say(tr("Press one of the letters in brackets. You may need to switch your input method off.") + "\n")
