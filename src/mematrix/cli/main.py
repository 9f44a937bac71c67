"""Putting the commands together, and the one place where a failure becomes a message and an exit code."""

import os
from importlib import import_module
from typing import Annotated, Any

import typer
from typer._click import exceptions
from typer.core import TyperOption

from mematrix import __version__
from mematrix.backend import user_language
from mematrix.cli.help import Command, Group, worded
from mematrix.cli.output import fail
from mematrix.errors import MematrixError, UsageError
from mematrix.i18n import os_reason, speak, tr

# The help's panels. Each command has its function's path below `mematrix.cli`, so only the one that runs is loaded.
PANELS = {
    "Remember and recall": {
        "setup": "setup.setup",
        "remember": "memories.remember.remember",
        "recall": "memories.recall.recall",
        "workspace": "memories.workspace.group",
        "handoff": "memories.handoff.handoff",
        "sessions": "sessions.sessions",
        "semantic": "semantic.semantic",
    },
    "Look": {
        "list": "memories.browse.list_",
        "projects": "projects.projects",
        "show": "memories.browse.show",
        "stats": "memories.browse.stats",
        "activity": "activity.activity",
        "dashboard": "dashboard.dashboard",
    },
    "Keep it true": {
        "review": "review.review",
        "edit": "memories.correct.edit",
        "merge": "memories.correct.merge",
        "refresh": "memories.correct.refresh",
        "forget": "memories.correct.forget",
        "restore": "memories.correct.restore",
        "doctor": "doctor.doctor",
    },
    "Share and move": {
        "sync": "sync.sync",
        "import": "transfer.import_",
        "export": "transfer.export",
        "remote": "remote.remote",
    },
    "Connect agents": {
        "install": "install.install",
        "uninstall": "install.uninstall",
        "mcp": "serve.mcp",
        "hook": "serve.hook",
    },
}
COMMANDS = {name: (panel, target) for panel, commands in PANELS.items() for name, target in commands.items()}


def _version(wanted: bool) -> None:
    if wanted:
        print(f"mematrix {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """One memory for all your AI coding agents, kept as plain Markdown that you own.

    Example: mematrix remember "I prefer pnpm", then mematrix recall
    """


def _change_folder(_context: object, _option: object, folder: str | None) -> None:
    try:
        if folder:
            os.chdir(os.path.expanduser(folder))
    except OSError as error:
        cause = tr("{place}: {reason}.", place=f"-C {folder}", reason=os_reason(error))
        raise UsageError(cause, remedy=tr("Give a folder that exists."), code="not-a-folder") from None


def _add_folder_option(command: Any) -> None:
    about: dict[str, Any] = {"metavar": "DIR", "help": "Work as if started in this folder.", "is_eager": True}
    command.params.append(TyperOption(param_decls=["-C", "dir_"], callback=_change_folder, expose_value=False, **about))
    for inner in getattr(command, "commands", {}).values():
        _add_folder_option(inner)


def build(only: str | None = None) -> Any:
    """The Click command, with every subcommand or `only` one."""
    app = typer.Typer(
        cls=Group,
        no_args_is_help=True,
        add_completion=only is None,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_root)
    for name in [only] if only else COMMANDS:
        panel, target = COMMANDS[name]
        module, _, function = target.rpartition(".")
        handler = getattr(import_module(f"mematrix.cli.{module}"), function)
        if isinstance(handler, typer.Typer):
            for inner in handler.registered_commands:
                inner.cls = Command
            app.add_typer(handler, name=name, cls=Group, rich_help_panel=panel)
        else:
            app.command(name, cls=Command, rich_help_panel=panel)(handler)
    command = typer.main.get_command(app)
    if isinstance(command, Group):
        command.commands = {name: command.commands[name] for name in COMMANDS if name in command.commands}
    _add_folder_option(command)
    return command


def _as_text(argument: str) -> str:
    """Keep a text such as "- a pasted line" from being read as an option, whose name never has a space.

    A line break in front does that, and the library strips it again.
    """
    if argument.startswith("-") and len(argument.partition("=")[0].split()) > 1:
        return f"\n{argument}"
    return argument


def run_command(args: list[str]) -> int:
    after_folder = args[2:] if args[:1] == ["-C"] else args
    only = next((name for name in after_folder[:1] if name in COMMANDS), None)
    try:
        if "--json" not in args:  # programs read that
            speak(user_language())
        code: int | None = build(only).main(list(map(_as_text, args)), prog_name="mematrix", standalone_mode=False)
    except exceptions.NoArgsIsHelpError as error:  # the help has been shown
        return error.exit_code
    except typer.Abort:
        return fail(MematrixError(tr("Stopped."), code="aborted"))
    except BrokenPipeError:
        raise
    except Exception as error:
        return fail(_as_failure(error))
    return code or 0


def _as_failure(error: Exception) -> MematrixError:
    if isinstance(error, MematrixError):
        return error
    if isinstance(error, exceptions.UsageError):
        return worded(error)
    if isinstance(error, OSError):
        cause = tr("{place}: {reason}.", place=error.filename or "mematrix", reason=os_reason(error))
        return MematrixError(cause, remedy=tr("Check the path and the disk."), code="os-error")
    if isinstance(error, MemoryError):
        remedy = tr("Ask for less, or split large files.")
        return MematrixError(tr("There is not enough memory for this."), remedy=remedy, code="out-of-memory")
    if os.environ.get("MEMATRIX_DEBUG"):
        raise error
    remedy = tr("This is a bug in Mematrix. Run it again with MEMATRIX_DEBUG=1 for the details to report.")
    return MematrixError(f"{type(error).__name__}: {error}", remedy=remedy, code="bug")
