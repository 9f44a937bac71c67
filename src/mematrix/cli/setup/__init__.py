"""`setup`: the interview, or a report of how far it has come."""

import sys
from itertools import groupby
from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import is_terminal, opened, report
from mematrix.cli.setup.conversation import INTERRUPTED, Conversation
from mematrix.cli.setup.next_steps import offer
from mematrix.features.setup.interview import Setup
from mematrix.features.setup.table import table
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
    with opened() as memory:
        state = memory.setup(lang, status=status)
        if not status and state.next:
            code = Conversation(memory, state, sys.stderr if as_json else sys.stdout).run()
            state = memory.setup(state.lang, status=True)
    describe = _status if status else _closing
    report(state, describe(state), as_json)
    if not (status or as_json or code == INTERRUPTED):
        offer(table().words[state.lang], can_ask=is_terminal())
    raise typer.Exit(code)


def _progress(state: Setup) -> str:
    words = table().words[state.lang]
    if not state.remaining:
        return words["complete"]
    return words["missing"].format(answered=len(state.known), total=len(state.known) + len(state.remaining))


def _closing(state: Setup) -> str:
    onward = table().words[state.lang]["onward"].format(path=state.path)
    return escape_invisible(f"{_progress(state)}\n{onward}\n")


def _status(state: Setup) -> str:
    words = table().words[state.lang]
    lines = []
    if not state.exists:
        lines.append(words["absent"])
    for stage, questions in groupby(state.known, lambda known: known.stage):
        memories = {memory.id: memory for known in questions for memory in known.memories}
        lines += [words[stage], *map(line, memories.values()), ""]
    lines.append(_progress(state))
    if state.next:
        lines.append(words["next"].format(question=state.next.question))
    return "".join(f"{text}\n" for text in lines)
