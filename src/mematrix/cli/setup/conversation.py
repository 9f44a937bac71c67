"""Asking the questions, at a terminal or through a pipe."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TextIO

from mematrix.api import Mematrix
from mematrix.cli.output import fail, say
from mematrix.cli.setup.words import WORDS, heading
from mematrix.errors import MematrixError, SecretError, UsageError
from mematrix.features.setup.interview import Open, Setup
from mematrix.features.setup.questions import FOR_PROGRAMMERS
from mematrix.features.setup.replies import INSTRUCTIONS, Intent, read_reply
from mematrix.features.setup.roles import denies_programming
from mematrix.language.text import escape_invisible
from mematrix.language.tokens import fold
from mematrix.model.limits import MEMORY_BYTES
from mematrix.model.memory import Memory
from mematrix.store.disk.encoding import detect

INTERRUPTED = 130


class Conversation:
    def __init__(self, memory: Mematrix, state: Setup, stream: TextIO) -> None:
        self.memory, self.state, self.stream = memory, state, stream
        self.words = WORDS[state.lang]
        self.is_typed = bool(sys.stdin) and sys.stdin.isatty()
        self.lines = _typed_lines(stream) if self.is_typed else _piped_lines()
        self.asked: set[str] = set()
        self.saved: list[tuple[str, Memory]] = []  # what this run added, with the id of its question
        self.was_refused = False

    def run(self) -> int:
        """Ask until the questions or the answers run out, show what was saved, and return the exit code."""
        self._say(self.words.welcome.format(self.state.path))
        stage = ""
        try:
            while question := next((each for each in self.state.remaining if each.id not in self.asked), None):
                if question.stage != stage:
                    stage = question.stage
                    self._say(f"\n{heading(stage, self.words)}")
                if not self._ask(question):
                    break
            self._review()
        except KeyboardInterrupt:
            self._say(f"\n\n{self.words.stopped}")
            return INTERRUPTED
        self._say("")
        return int(self.was_refused)

    def _ask(self, question: Open) -> bool:
        """Ask one question and act on the reply. Returns False when the interview is to end."""
        examples = self.words.examples.format(" / ".join(question.examples)) if question.examples else ""
        self._say(f"\n{question.question}{examples}")
        for line in self.lines:
            intent = read_reply(line, is_instruction=question.id in INSTRUCTIONS).intent
            if intent == "stop":
                break
            if intent == "undo":
                self._undo(self.saved[-1:])
                return True
            if question.id in FOR_PROGRAMMERS and denies_programming(fold(line).strip().lower()):
                self.asked.update(FOR_PROGRAMMERS)
            # Only a person is asked again. The next line of a pipe was written for the next question.
            if self._save(question, line, intent) or not self.is_typed:
                self.asked.add(question.id)
                return True
        return False

    def _save(self, question: Open, line: str, intent: Intent) -> bool:
        """Save the line if it is an answer. Returns False if the question is worth another try."""
        try:
            result = self.memory.setup_answer(question.id, line, self.state.lang)
        except (SecretError, UsageError) as error:
            remedy = self.words.secret if isinstance(error, SecretError) else error.remedy
            fail(MematrixError(error.message, remedy=remedy))
            self.was_refused |= not self.is_typed
            return False
        if result:
            self._say(self.words.saved.format(result.memory.text))
            # Undoing must not remove a memory that was there before.
            self.saved += [(question.id, result.memory)] if result.outcome == "added" else []
            self.state = self.memory.setup(self.state.lang, status=True)
        elif line.strip():
            self._say(question.explanation if intent == "explain" else self.words.unsaved)
        return bool(result) or intent not in ("explain", "wait")

    def _undo(self, answers: list[tuple[str, Memory]]) -> None:
        if not answers:
            self._say(self.words.nothing_to_undo)
        for question_id, memory in answers:
            self.memory.forget(memory.id)
            self.saved.remove((question_id, memory))
            self.asked.discard(question_id)
            self._say(self.words.undone.format(memory.text))
        self.state = self.memory.setup(self.state.lang, status=True)

    def _review(self) -> None:
        numbered = {str(number): answer for number, answer in enumerate(self.saved, 1)}
        if not numbered:
            return
        self._say(f"\n{self.words.summary}")
        self._say("\n".join(f"{number:>2}. {memory.text}" for number, (_, memory) in numbered.items()))
        if not self.is_typed:
            return
        self._say(f"\n{self.words.review}")
        for line in self.lines:
            if numbers := re.findall(r"[0-9]+", line):
                self._undo([numbered.pop(number) for number in numbers if number in numbered])
            elif read_reply(line).intent == "undo" and numbered:
                self._undo([numbered.popitem()[1]])
            else:
                return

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
            if not can_edit:
                say("> ", stream)
            yield input("> " if can_edit else "")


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
