"""`setup`: the interview, or a report of how far it has come."""

import sys
from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import opened, report
from mematrix.cli.setup.conversation import INTERRUPTED, Conversation
from mematrix.cli.setup.next_steps import offer
from mematrix.cli.setup.words import WORDS, heading
from mematrix.features.setup.interview import Setup
from mematrix.features.setup.script import STAGES
from mematrix.language.text import escape_invisible
from mematrix.render.lines import line


def setup(
    lang: Annotated[
        str | None, typer.Option(metavar="en|zh", help="Ask in English or Chinese. By default, the system's language.")
    ] = None,
    status: Annotated[
        bool, typer.Option("--status", help="Say what is known and what is next; write nothing.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Answer a few questions, so that your agents know you. A rerun asks only what is missing.

    Answers may be piped, one a line. With no input it only makes the store.

    Example: `mematrix setup --lang zh`
    """
    code = 0
    can_ask = bool(sys.stdin) and sys.stdin.isatty() and sys.stdout.isatty()
    with opened() as memory:
        state = memory.setup(lang, status=status)
        if not status and state.next:
            code = Conversation(memory, state, sys.stderr if as_json else sys.stdout).run()
            state = memory.setup(state.lang, status=True)
    report(state, _status(state) if status else _closing(state), as_json)
    if not (status or as_json or code == INTERRUPTED):
        offer(WORDS[state.lang], can_ask=can_ask)
    raise typer.Exit(code)


def _progress(state: Setup) -> str:
    words = WORDS[state.lang]
    total = len(state.known) + len(state.remaining)
    return words.missing.format(len(state.known), total) if state.remaining else words.complete


def _closing(state: Setup) -> str:
    return escape_invisible(f"{_progress(state)}\n{WORDS[state.lang].onward.format(state.path)}\n")


def _status(state: Setup) -> str:
    words = WORDS[state.lang]
    lines = [] if state.exists else [words.absent]
    shown: set[str] = set()  # one memory may answer several questions
    for stage in STAGES:
        memories = {
            memory.id: memory
            for known in state.known
            for memory in known.memories
            if known.stage == stage and memory.id not in shown
        }
        shown.update(memories)
        lines += [heading(stage, words), *map(line, memories.values()), ""] if memories else []
    lines.append(_progress(state))
    lines += [words.next.format(state.next.question)] if state.next else []
    return "".join(f"{text}\n" for text in lines)
