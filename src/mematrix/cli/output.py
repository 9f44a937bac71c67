"""What the commands print. A terminal gets colour through rich; a pipe gets the same text, plain and unwrapped."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from mematrix.backend import Backend
from mematrix.errors import MematrixError
from mematrix.i18n import marked, tr
from mematrix.language.text import escape_invisible, json_line, short_path
from mematrix.model.memory import as_json

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress, TaskID
    from rich.text import Text

# The colour of a line's opening word, if a colon follows it.
_LABELS = {
    marked("Hint"): "yellow",
    marked("warning"): "yellow",
    marked("notice"): "yellow",
    marked("error"): "bold red",
    marked("fault"): "bold red",
    marked("fixed"): "green",
}
_STALE = marked("stale")
_MOST_STYLED = 1 << 20  # characters; rich is too slow for more
_MOST_WARNINGS = 10


def console(stream: TextIO | None = None) -> Console:
    from rich.console import Console

    from mematrix.cli.wrapping import wrap_chinese

    wrap_chinese()
    # A memory is never markup: `pkg[dev]` and `:smile:` are printed as they are.
    return Console(file=stream or sys.stdout, markup=False, emoji=False, highlight=False)


def _styles() -> Iterator[tuple[str, str]]:
    yield r"(?m)^## .*$", "bold cyan"
    yield r"(?m)^[^-#\s].*[:：](?=\n- )", "bold"  # what is said of the memories below it
    yield r"— \w+(?:: |：).*", "italic"  # a memory's reason
    yield r"(?m)\[\w+ · .*\]$", "dim not italic"
    yield rf"(?m)(?<= · ){tr(_STALE)}[:：].*(?=\]$)", "yellow not dim"
    for label, style in _LABELS.items():
        yield f"(?m)^{tr(label)}[:：]", style


def say(text: str, stream: TextIO | None = None) -> None:
    """Print text that ends with a line break. The caller has escaped any control characters in it."""
    stream = stream or sys.stdout
    if not stream.isatty() or len(text) > _MOST_STYLED:
        stream.write(text)
        stream.flush()
        return
    from rich.text import Text

    styled = Text(text, end="")
    for pattern, style in _styles():
        styled.highlight_regex(pattern, style)
    terminal = console(stream)
    lines = [part for line in styled.split(allow_blank=True) for part in _wrapped(line, terminal)]
    terminal.print(Text("\n").join(lines), soft_wrap=True, end="")


def _wrapped(line: Text, terminal: Console) -> list[Text]:
    """A memory breaks between words and hangs under its bullet. A path or a command stays whole, to be copied."""
    if not line.plain.startswith("- ") or line.cell_len <= terminal.width:
        return [line]
    first, *rest = line[2:].wrap(terminal, max(terminal.width - 2, 10))
    return [line.blank_copy("- ") + first, *(line.blank_copy("  ") + part for part in rest)]


def short(path: str) -> str:
    return short_path(path, os.getcwd())


def say_json(result: object) -> None:
    sys.stdout.write(json_line(as_json(result)))
    sys.stdout.flush()


def report(result: object, text: str, as_json: bool) -> None:
    if as_json:
        say_json(result)
    else:
        say(text)


def is_terminal() -> bool:
    """Whether a person is there to answer a question."""
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def warn(sentence: str) -> None:
    say(tr("warning: {message}", message=escape_invisible(sentence)) + "\n", sys.stderr)


def fail(error: MematrixError) -> int:
    lines = (tr("error: {message}", message=error.message), error.remedy)
    say(escape_invisible("".join(f"{line}\n" for line in lines if line)), sys.stderr)
    return error.exit_code


class _Bar:
    """A progress bar on a terminal's stderr, which appears at the first report and goes at the last."""

    def __init__(self) -> None:
        self._shown: tuple[Progress, TaskID] | None = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if done >= total:
            self.close()
            return
        if not self._shown:
            from rich.progress import Progress

            bar = Progress(console=console(sys.stderr), transient=True, redirect_stdout=False, redirect_stderr=False)
            bar.start()
            self._shown = bar, bar.add_task(label)
        self._shown[0].update(self._shown[1], description=label, completed=done, total=total)

    def close(self) -> None:
        if self._shown:
            self._shown[0].stop()
        self._shown = None


@contextmanager
def opened() -> Iterator[Backend]:
    """The library for one command. Its warnings are printed when the block ends, however it ends."""
    bar = _Bar()
    with Backend(progress=bar if sys.stderr.isatty() else None) as memory:
        try:
            yield memory
        finally:
            bar.close()
            for sentence in memory.warnings[:_MOST_WARNINGS]:
                warn(sentence)
            if len(memory.warnings) > _MOST_WARNINGS:
                warn(tr("… and {n} more. `mematrix doctor` lists them.", n=len(memory.warnings) - _MOST_WARNINGS))
