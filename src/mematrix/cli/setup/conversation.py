"""Asking the questions, at a terminal or through a pipe."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from mematrix.api import Mematrix
from mematrix.backend import detect
from mematrix.cli.output import fail, say
from mematrix.errors import SecretError, UsageError
from mematrix.features.setup.interview import Open, Setup
from mematrix.features.setup.table import plain, sort_of_reply
from mematrix.i18n import marked, spoken, tr
from mematrix.language.text import escape_invisible
from mematrix.model.limits import MEMORY_BYTES
from mematrix.model.memory import Memory

INTERRUPTED = 130
STAGES = {
    "profile": marked("## About you (1/3)"),
    "technical": marked("## What you work with (2/3)"),
    "preferences": marked("## How you like to work (3/3)"),
}
_WELCOME = marked(
    "About a dozen questions. Each answer is saved at once, as you typed it, in {path}\n"
    'Enter skips a question, "?" explains it, "undo" goes back one, and "quit" stops.'
)
_REVIEW = marked("If any line is wrong, type its number to take it back. Enter keeps the rest.")


class Conversation:
    def __init__(self, memory: Mematrix, state: Setup, stream: TextIO) -> None:
        self.memory, self.state, self.stream = memory, state, stream
        self.is_typed = bool(sys.stdin) and sys.stdin.isatty()
        self.lines = _typed_lines(stream) if self.is_typed else _piped_lines()
        self.asked: list[str] = []  # the ids of the questions that were answered or skipped, in order
        self.saved: dict[str, Memory] = {}  # what this run added, by the id of its question
        self.was_refused = False

    def run(self) -> int:
        """Ask until the questions or the answers run out, show what was saved, and return the exit code."""
        self._say(tr(_WELCOME, path=self.state.path))
        stage = ""
        try:
            while question := next((each for each in self.state.remaining if each.id not in self.asked), None):
                if question.stage != stage:
                    stage = question.stage
                    self._say(f"\n{tr(STAGES[stage])}")
                if not self._ask(question):
                    break
                self.state = self.memory.setup(spoken(), status=True)
            self._review()
        except KeyboardInterrupt:
            self._say("\n\n" + tr("Stopped. Every answer so far is saved."))
            return INTERRUPTED
        self._say("")
        return int(self.was_refused)

    def _ask(self, question: Open) -> bool:
        """Ask one question and act on the reply. Returns False when the interview is to end."""
        prompt = question.question
        if question.examples:
            prompt = tr("{question} ({examples}…)", question=prompt, examples=" / ".join(question.examples))
        self._say(f"\n{prompt}")
        for line in self.lines:
            sort = sort_of_reply(line)
            if sort == "stop":
                return False
            if sort == "undo":
                self._go_back()
                return True
            if sort == "explain":
                self._say(question.explanation)
                self._say(tr("Nothing saved."))
            is_settled = sort != "explain" and self._save(question, line)
            # Only a person is asked again. The next line of a pipe was written for the next question.
            if is_settled or not self.is_typed:
                self.asked.append(question.id)
                return True
        return False

    def _save(self, question: Open, line: str) -> bool:
        """Save the line if it is an answer. Returns False if it was refused."""
        try:
            result = self.memory.setup_answer(question.id, line, spoken())
        except (SecretError, UsageError) as error:
            if isinstance(error, SecretError):
                # The usual remedy names a flag that `setup` lacks.
                error.remedy = tr("Leave the secret out, or say where it is kept.")
            fail(error)
            self.was_refused = not self.is_typed
            return False
        if result:
            self._say(tr("Saved: {text}", text=result.memory.text))
            if result.outcome == "added":  # undoing must not remove a memory that was there before
                self.saved[question.id] = result.memory
        elif line.strip():
            self._say(tr("Nothing saved."))
        return True

    def _go_back(self) -> None:
        if self.asked:
            self._take_back(self.asked.pop())
        else:
            self._say(tr("There is no answer to take back."))

    def _take_back(self, question_id: str) -> None:
        if saved := self.saved.pop(question_id, None):
            self.memory.forget(saved.id)
            self._say(tr("Taken back: {text}", text=saved.text))

    def _review(self) -> None:
        """List what was saved, and let a person take back any line by its number."""
        numbered = {str(number): question_id for number, question_id in enumerate(self.saved, 1)}
        if not numbered:
            return
        self._say("\n" + tr("## What was saved"))
        for number, question_id in numbered.items():
            self._say(f"{number:>2}. {self.saved[question_id].text}")
        if not self.is_typed:
            return
        self._say(f"\n{tr(_REVIEW)}")
        for line in self.lines:
            if sort_of_reply(line) in ("shrug", "none", "yes", "stop"):
                return
            # Only bare numbers count, so that "keep 2" or "3 should be Go 1.22" takes nothing back.
            numbers = re.split(r"[\s,、]+", plain(line))
            if all(number in numbered for number in numbers):
                for number in numbers:
                    self._take_back(numbered[number])
            else:
                self._say(tr(_REVIEW))

    def _say(self, text: str) -> None:
        say(escape_invisible(f"{text}\n"), self.stream)


def _typed_lines(stream: TextIO) -> Iterator[str]:
    can_edit = stream is sys.stdout and stream.isatty()
    if can_edit:
        with suppress(ImportError):
            # Arrow keys, and a backspace that erases a whole Chinese character.
            import readline  # noqa: F401
    with suppress(EOFError):
        while True:
            if can_edit:
                yield input("> ")
            else:
                say("> ", stream)
                yield input()


def _piped_lines() -> Iterator[str]:
    """Each line as it arrives, so that a program may read a question before it answers."""
    if not sys.stdin or not isinstance(source := sys.stdin.buffer, io.BufferedReader):
        return
    lines = io.TextIOWrapper(source, detect(source.peek()), "surrogateescape")
    while line := lines.readline(MEMORY_BYTES + len("\r\n")):
        rest = line
        while rest and not rest.endswith("\n") and len(line) > MEMORY_BYTES:
            rest = lines.readline(MEMORY_BYTES)  # discard the rest of a line that is too long
        yield line
