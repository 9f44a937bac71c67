"""Writes docs/commands.md from the commands' own help. Usage: python scripts/command_reference.py"""

import inspect
from pathlib import Path

from mematrix.cli.main import COMMANDS, build

PAGE = Path(__file__).parent.parent / "docs" / "commands.md"
OPENING = """# Commands

<!-- Written by scripts/command_reference.py from the help text. A test keeps it current. -->

Every command takes `-C DIR` to work as if started in that folder, and `--help`. `mematrix --version` prints the
version, and `mematrix --install-completion` sets up your shell. Dates can be typed as `2026-07-13`, `2026/7/13`,
`2026年7月13日`, `yesterday` or `7d`; `03/04/2026` is refused as ambiguous.

Results go to stdout, warnings and errors to stderr, always in UTF-8. The exit code is 0 for success (a duplicate or no
match included), 1 for a failure or a failed check, and 2 for wrong usage.
"""


def row(parameter):
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
    else:
        value = "" if parameter.is_flag else parameter.metavar or parameter.type.name.upper()
        name = f"{', '.join(parameter.opts)} {value}".strip()
    cells = (f"`{name}`", parameter.help or "")
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def section(name, command):
    yield from ("", f"### {name}", "", inspect.cleandoc(command.help))
    if shown := [one for one in command.params if not one.hidden and one.opts != ["-C"]]:
        yield from ("", "| argument | meaning |", "|---|---|", *map(row, shown))
    for inner_name, inner in getattr(command, "commands", {}).items():
        yield from section(f"{name} {inner_name}", inner)


def page():
    lines, last_panel = [OPENING.rstrip()], None
    for name, command in build().commands.items():
        if (panel := COMMANDS[name][0]) != last_panel:
            lines += ("", f"## {panel}")
        last_panel = panel
        lines += section(name, command)
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
