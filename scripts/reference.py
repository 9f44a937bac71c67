"""Writes the parts of docs/reference/ that come from the code. Usage: python scripts/reference.py

commands.md is written whole. In the other pages, it replaces the rows of the tables that have these headings.
"""

import ast
import inspect
import re
from collections import Counter, defaultdict
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import get_args, get_type_hints

from mematrix import Mematrix, Memory, api
from mematrix.agents.registry import AGENTS
from mematrix.cli.main import COMMANDS, build
from mematrix.mcp.catalog import TOOLS

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
MOMENTS = ("prompt", "file", "command", "failure", "subagent")
OPENING = """# Commands

<!-- Written by scripts/reference.py from the help text. A test keeps it current. -->

Every command takes `--help`, which has an example, and `-C DIR` to work as if started in that folder. All but `mcp` and
`hook` take [`--json`](programs.md#results). `mematrix --version` prints the version, and `--install-completion` sets up
your shell.

A date can be `2026-07-13`, `2026/7/13`, `2026年7月13日`, `yesterday`, or a span such as `30min`, `2h` or `7d`. A
bare `m` means months. `03/04/2026` is refused as ambiguous.

Results go to stdout, and warnings and errors to stderr, always in UTF-8. The exit code is 0 for success (a duplicate or
no match included), 1 for a failure or a failed check, and 2 for wrong usage.
"""


def code(*names):
    return ", ".join(f"`{name}`" for name in names if name)


def all_commands(group, prefix=""):
    for name, command in group.commands.items():
        yield prefix + name, command
        if hasattr(command, "commands"):
            yield from all_commands(command, f"{name} ")


def parameters(command):
    """Each argument and option as it is typed, with its help."""
    for one in command.params:
        if one.hidden or one.opts in (["-C"], ["--json"]):
            continue
        if one.param_type_name == "argument":
            yield one.metavar or one.name.upper(), one.help
        elif one.is_flag:
            yield "/".join(one.opts + one.secondary_opts), one.help
        else:
            yield f"{'/'.join(one.opts)} {one.metavar or one.type.name.upper()}", one.help


def shared_options(commands):
    """The options that mean the same in several commands, each with those commands."""
    takers = defaultdict(list)
    for name, command in commands.items():
        for parameter in parameters(command):
            takers[parameter].append(name)
    return {parameter: names for parameter, names in takers.items() if len(names) > 1 and parameter[0][0] == "-"}


def command_section(name, command, shared):
    paragraphs = inspect.cleandoc(command.help).split("\n\n")
    about = [paragraph for paragraph in paragraphs if not paragraph.startswith("Example")]
    if also := [typed.split()[0] for typed, meaning in parameters(command) if (typed, meaning) in shared]:
        about.append(f"Takes {code(*also)}.")
    yield f"### {name}"
    yield " ".join(about)
    yield "\n".join(
        f"- `{typed}`: {meaning}" for typed, meaning in parameters(command) if (typed, meaning) not in shared
    )


def shared_list(shared):
    meanings = Counter(typed for typed, _ in shared)
    for (typed, meaning), names in sorted(shared.items()):
        where = f" in {code(*names)}" if meanings[typed] > 1 else ""
        yield f"- `{typed}`{where}: {meaning}"


def commands_page():
    commands = dict(all_commands(build()))
    shared = shared_options(commands)
    parts = [OPENING.rstrip()]
    for name, command in commands.items():
        panel, _ = COMMANDS[name.split()[0]]
        if f"## {panel}" not in parts:
            parts.append(f"## {panel}")
        parts += command_section(name, command, shared)
    parts += ("## Shared options", "\n".join(shared_list(shared)))
    return "\n\n".join(filter(None, parts)) + "\n"


def agent_files():
    for agent in AGENTS.values():
        # The page gives the folders of Linux and macOS.
        folder = "~/" + agent.default_folder.replace("AppData/Local/", ".")
        variables = (variable for variable, _ in agent.folder_variables)
        files = code(*agent.server_files), code(agent.hook_file), code(agent.user_context)
        yield code(agent.name), code(folder), code(*variables), *files


def agent_hooks():
    for agent in AGENTS.values():
        briefing = "first prompt" if agent.briefs_at_prompt else "start"
        yield agent.title, briefing, ", ".join(moment for moment in MOMENTS if moment not in agent.hook_events)


def mcp_tools():
    for name, tool in TOOLS.items():
        schema, hints = tool["inputSchema"], tool["annotations"]
        required = schema.get("required", [])
        optional = [argument for argument in schema["properties"] if argument not in (*required, "project")]
        marks = [hint.removesuffix("Hint") for hint, is_set in hints.items() if is_set]
        yield code(name), code(*required), code(*optional), ", ".join(marks)


def result_types():
    """The library's methods by what they return. It imports those types only for the type checker."""
    imports = (node for node in ast.walk(ast.parse(inspect.getsource(api))) if isinstance(node, ast.ImportFrom))
    modules = {alias.name: node.module for node in imports for alias in node.names}
    methods = defaultdict(list)
    for name, method in vars(Mematrix).items():
        returned = getattr(method, "__annotations__", {}).get("return", "").removesuffix(" | None")
        if returned in modules and not name.startswith("_"):
            methods[getattr(import_module(modules[returned]), returned)].append(name)
    return methods


def json_keys(result, explained):
    """A result's keys. Those of an object within it follow in brackets, the first time that it appears."""
    hints, keys = get_type_hints(result), []
    for field in fields(result):
        if not field.repr:
            continue
        keys.append(code(field.name))
        for inner in (hints[field.name], *get_args(hints[field.name])):
            if is_dataclass(inner) and inner not in explained:
                explained.add(inner)
                keys[-1] += f" ({json_keys(inner, explained)})"
    return ", ".join(keys)


def results():
    explained = {Memory}
    yield "a memory", json_keys(Memory, explained)
    for result, methods in result_types().items():
        yield code(*methods), json_keys(result, explained)


TABLES = {
    "agents.md": {
        ("agent", "briefing at", "has no hook for"): agent_hooks,
        ("AGENT", "folder", "moved by", "server", "hooks", "global block"): agent_files,
    },
    "programs.md": {("result", "fields"): results, ("tool", "required", "optional", "hint"): mcp_tools},
}


def row(cells):
    return "|" + "|".join(f" {cell} " if cell else " " for cell in cells) + "|\n"


def pages():
    """Each page's path, and the text that it should have."""
    yield FOLDER / "commands.md", commands_page()
    for name, tables in TABLES.items():
        text = (FOLDER / name).read_text("utf-8")
        for heading, rows in tables.items():
            old = re.search(rf"{re.escape(row(heading))}(\|.*\n)*", text)[0]
            text = text.replace(old, f"{row(heading)}{'|---' * len(heading)}|\n{''.join(map(row, rows()))}")
        yield FOLDER / name, text


if __name__ == "__main__":
    for path, page in pages():
        path.write_text(page, encoding="utf-8", newline="\n")
