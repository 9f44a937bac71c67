"""Help pages and usage errors in the user's language. Commands declare their help in English, and need no marks."""

import inspect
from collections.abc import Iterator
from typing import Any

from mematrix.i18n import marked, tr

# Typer's own words on a help page, by the name under which it keeps them.
_TYPER_WORDS = {
    "ARGUMENTS_PANEL_TITLE": marked("Arguments"),
    "OPTIONS_PANEL_TITLE": marked("Options"),
    "COMMANDS_PANEL_TITLE": marked("Commands"),
    "REQUIRED_LONG_STRING": marked("[required]"),
    "DEFAULT_STRING": marked("[default: {}]"),
    "ABORTED_TEXT": marked("Aborted."),
}


def _helps(command: Any) -> Iterator[tuple[Any, str]]:
    """Each object and attribute that holds a text of the help."""
    for holder in (command, *command.params):
        yield from ((holder, name) for name in ("help", "rich_help_panel") if isinstance(getattr(holder, name), str))
    for inner in getattr(command, "commands", {}).values():
        yield from _helps(inner)


def help_texts(command: Any) -> list[str]:
    return [inspect.cleandoc(getattr(holder, name)) for holder, name in _helps(command)]


def translate_help(command: Any) -> None:
    for holder, name in _helps(command):
        setattr(holder, name, tr(inspect.cleandoc(getattr(holder, name))))
