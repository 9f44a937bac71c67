"""`setup`: the interview, or a report of how far it has come."""

import sys
from itertools import groupby
from typing import Annotated

import typer

from mematrix.cli import options
from mematrix.cli.output import is_terminal, opened, report
from mematrix.cli.setup.conversation import INTERRUPTED, STAGES, Conversation
from mematrix.cli.setup.next_steps import offer
from mematrix.features.setup.interview import Setup
from mematrix.i18n import speak, speaking, tr
from mematrix.language.text import escape_invisible
from mematrix.render.lines import line


def setup(
    lang: Annotated[
        str | None,
        typer.Option(metavar="en|zh-Hans|zh-Hant", help="The language to use from now on. By default, the system's."),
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
    code, can_ask = 0, is_terminal()  # asked now, since the interview closes a pipe
    with opened() as memory:
        language = memory.language(lang)
        if not as_json:
            speak(language)
        state = memory.setup(lang, status=status)
        if not status and state.next:
            with speaking(language):
                code = Conversation(memory, state, sys.stderr if as_json else sys.stdout).run()
            state = memory.setup(language, status=True)
    describe = _status if status else _closing
    report(state, describe(state), as_json)
    if not (status or as_json or code == INTERRUPTED):
        offer(can_ask=can_ask)
    raise typer.Exit(code)


def _progress(state: Setup) -> str:
    if not state.remaining:
        return tr("Every question is answered. To change an answer, use `mematrix edit` or `mematrix forget`.")
    total = len(state.known) + len(state.remaining)
    return tr(
        "Answered: {answered} of {total}. `mematrix setup` asks the rest.", answered=len(state.known), total=total
    )


def _closing(state: Setup) -> str:
    onward = tr("Your memory is in {path}\nRead it with `mematrix recall`.", path=state.path)
    return escape_invisible(f"{_progress(state)}\n{onward}\n")


def _status(state: Setup) -> str:
    lines = []
    if not state.exists:
        lines.append(tr("Nothing is set up yet."))
    for stage, questions in groupby(state.known, lambda known: known.stage):
        memories = {memory.id: memory for known in questions for memory in known.memories}
        lines += [tr(STAGES[stage]), *map(line, memories.values()), ""]
    lines.append(_progress(state))
    if state.next:
        lines.append(tr("Next question: {question}", question=state.next.question))
    return "".join(f"{text}\n" for text in lines)
