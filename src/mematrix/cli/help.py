"""Help pages and usage errors in the user's language. Commands declare their help in English, and need no marks."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer import _click
from typer._click import exceptions
from typer.core import TyperCommand, TyperGroup

from mematrix.errors import UsageError
from mematrix.i18n import listed, marked, sentences, tr

# Typer's own words on a help page, by the names under which it keeps them.
_TYPER_WORDS = {
    "ARGUMENTS_PANEL_TITLE": marked("Arguments"),
    "OPTIONS_PANEL_TITLE": marked("Options"),
    "COMMANDS_PANEL_TITLE": marked("Commands"),
    "REQUIRED_LONG_STRING": marked("[required]"),
    "DEFAULT_STRING": marked("[default: {}]"),
}
_HELP_OPTION = marked("Show this message and exit.")  # Typer adds this option only when it shows a page
_ATTRIBUTES = ("help", "rich_help_panel", "metavar", "options_metavar", "subcommand_metavar")


def _texts_of(holders: list[Any]) -> Iterator[tuple[Any, str, str]]:
    for holder in holders:
        for name in _ATTRIBUTES:
            if isinstance(text := getattr(holder, name, None), str):
                yield holder, name, inspect.cleandoc(text)


def help_texts(command: Any) -> Iterator[str]:
    """All that the help of a command and its subcommands says, for the catalogue."""
    yield from (text for _, _, text in _texts_of([command, *command.params]))
    for inner in getattr(command, "commands", {}).values():
        yield from help_texts(inner)


def _translate(command: Any, context: Any) -> None:
    from typer import rich_utils

    from mematrix.cli.wrapping import wrap_chinese

    wrap_chinese()
    for name, words in _TYPER_WORDS.items():
        setattr(rich_utils, name, tr(words))
    shown = [command, *command.get_params(context), *getattr(command, "commands", {}).values()]
    for holder, name, text in _texts_of(shown):
        setattr(holder, name, tr(text))
    for param in command.params:
        param.type.get_metavar = lambda *_, **__: ""  # Typer would write `<str>` beside every argument.


class _Translated(_click.Command):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _translate(self, ctx)
        super().format_help(ctx, formatter)

    def get_usage(self, ctx: Any) -> str:
        return tr("Usage: {command}", command=" ".join([ctx.command_path, *self.collect_usage_pieces(ctx)]))


class Command(_Translated, TyperCommand):
    """A command whose help is translated."""


class Group(_Translated, TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in self.commands or args[0].startswith("-") or ctx.resilient_parsing:
            return super().resolve_command(ctx, args)
        from difflib import get_close_matches

        cause = tr("'{name}' is not a command.", name=args[0])
        raise _refusal(cause, ctx.command_path, get_close_matches(args[0], self.commands))


def _refusal(cause: str, command: str, alike: list[str]) -> UsageError:
    guess = tr("Did you mean {names}?", names=listed(alike)) if alike else ""
    remedy = sentences(guess, tr("See `{command} --help`.", command=command))
    return UsageError(cause, remedy=remedy, code="wrong-usage")


def worded(error: exceptions.UsageError) -> UsageError:
    """Typer's parser speaks only English, so its errors are said again from what they hold."""
    command = error.ctx.command_path if error.ctx else "mematrix"
    return _refusal(_cause(error), command, sorted(getattr(error, "possibilities", None) or ()))


def _cause(error: exceptions.UsageError) -> str:
    if isinstance(error, exceptions.NoSuchOption):
        return tr("{name} is not an option.", name=error.option_name)
    if isinstance(error, exceptions.BadOptionUsage):
        return tr("{name} lacks its value, or has one that it does not take.", name=error.option_name)
    if not (isinstance(error, exceptions.BadParameter) and error.param):
        return tr("There are too many or too few arguments. A text with spaces needs quotes.")
    name = error.param.opts[0]
    if error.param.param_type_name == "argument":
        name = tr(error.param.metavar or name)
    if isinstance(error, exceptions.MissingParameter):
        return tr("{name} is missing.", name=name)
    return tr("{name} takes a whole number within its range.", name=name)  # all other values are text
