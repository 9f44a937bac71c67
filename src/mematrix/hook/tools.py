"""What a tool call did: the files that it read or edited, the shell line that it ran, and whether that failed."""

import json
import os
import re
from collections.abc import Iterator

from mematrix.language.commands import with_moves
from mematrix.language.words import ERROR_WORDS, is_plain_name

_PATH_FIELDS = ("file_path", "filePath", "path", "notebook_path", "absolute_path", "target_file", "paths", "files")
_TEXT_FIELDS = ("command", "cmd", "patch", "patchText", "input")
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: ")
# Programs that show or edit the files that they are given. Codex has no other way to read one.
_READERS = {"cat", "bat", "head", "tail", "less", "more", "nl", "sed", "awk", "grep", "rg", "jq", "tee", "perl"}
_READERS |= {"get-content", "gc", "type", "select-string", "set-content"}
_SHELLS = {"bash", "sh", "zsh", "pwsh", "powershell"}
_MOST_FILES = 100
_LONGEST_COMMAND = 10_000
_SHELL_TOOLS = ("bash", "shell", "terminal", "exec", "command")  # a part of the name of each agent's shell tool
_OUTPUT_FIELDS = (
    "stdout",
    "stderr",
    "output",
    "message",
    "error",
    "llmContent",
    "textResultForLlm",
    "text_result_for_llm",
)
_NAMED_FOLDER = r"""(?:\bcd|\bpushd| -C) +(?:-\S* +)?("[^"]*"|'[^']*'|(?:\\ |[^\s;&|()"'])+)"""
_MOST_FOLDERS = 8
_EXIT_CODE = r"(?i)exit code:? (-?\d{1,10})"
_ENDING = 4000  # characters of an output in which to look for those


def decoded(value: object) -> object:
    """The JSON object that a text spells, or else the value as it is. Some agents send JSON inside JSON."""
    if not isinstance(value, str) or not value.lstrip().startswith("{"):
        return value
    try:
        return json.loads(value, strict=False)
    except (ValueError, RecursionError):
        return value


def command_of(tool: str, arguments: object) -> str:
    is_shell = not tool or (any(part in tool.lower() for part in _SHELL_TOOLS) and not tool.lower().startswith("mcp"))
    if not is_shell or not isinstance(arguments, dict):
        return ""
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        import shlex

        return shlex.join(_strings(command))
    return "".join(_strings(command))


def failure_in(result: object, command: str, *, has_failed: bool) -> str:
    """A shell tool's output, unless the command seems to have gone well."""
    result, code = decoded(result), None
    if isinstance(result, dict):
        output = "\n".join(text for field in _OUTPUT_FIELDS for text in _strings(result.get(field)))
        code = result.get("exit_code", result.get("exitCode"))
    else:
        output = "\n".join(_strings(result))
    ending = output[-_ENDING:].lower()
    if code is None and "exit code" in ending:
        code = next(map(int, reversed(re.findall(_EXIT_CODE, ending))), None)
    # Codex gives a bare output with no exit code, and a pipe's is only that of its last command.
    is_unknown = "|" in command or (code is None and not isinstance(result, dict))
    if _READERS.issuperset(re.findall(r"(?:^|[|;&\n]) *([\w./-]+)", command[:_LONGEST_COMMAND])):
        is_unknown = False  # A file that is only shown may well speak of errors.
    may_have_failed = has_failed or code or (is_unknown and any(sign in ending for sign in ERROR_WORDS))
    return output if may_have_failed else ""


def files_of(arguments: object, cwd: str) -> list[str]:
    if isinstance(arguments, str):
        arguments = {"patch": arguments}
    if not isinstance(arguments, dict):
        return []
    cwd = _working_folder(arguments, cwd)
    names = [name for field in _PATH_FIELDS for name in _strings(arguments.get(field))]
    for field in _TEXT_FIELDS:
        text = " ".join(_strings(arguments.get(field)))
        if "*** Begin Patch" in text or text.startswith(_PATCH_HEADERS):
            names += (line.partition(": ")[2].strip() for line in text.split("\n") if line.startswith(_PATCH_HEADERS))
        elif text and field in ("command", "cmd"):
            names += _in_command(text[:_LONGEST_COMMAND], cwd)
    names = [name for name in names if is_plain_name(name)]
    paths = (os.path.normpath(os.path.join(cwd, os.path.expanduser(name))) for name in names)
    return [path for path in dict.fromkeys(paths) if not os.path.isdir(path)][:_MOST_FILES]


def _working_folder(arguments: object, cwd: str) -> str:
    """Codex and Gemini CLI let a tool call name a folder of its own."""
    named = isinstance(arguments, dict) and (arguments.get("workdir") or arguments.get("dir_path"))
    if isinstance(named, str) and is_plain_name(named):
        return os.path.join(cwd, named)
    return cwd


def possible_folders(line: str, arguments: object, cwd: str) -> set[str]:
    """The folders that a line might enter, found without parsing it."""
    folders = {os.path.realpath(_working_folder(arguments, cwd))}
    for name in re.findall(_NAMED_FOLDER, line[:_LONGEST_COMMAND])[:_MOST_FOLDERS]:
        bare = name.strip("\"'").replace("\\ ", " ")
        folders.update(filter(os.path.isdir, [_entered(folder, bare) for folder in folders]))
    return folders


def commands_by_folder(line: str, arguments: object, cwd: str) -> Iterator[tuple[str, str]]:
    """Each simple command of a line, after the folder that it runs in. That folder need not exist yet."""
    import shlex
    from functools import reduce

    start = os.path.realpath(_working_folder(arguments, cwd))
    for words, moves in with_moves(line[:_LONGEST_COMMAND]):
        yield reduce(_entered, moves, start), shlex.join(words)


def _entered(folder: str, name: str) -> str:
    if not is_plain_name(name):
        return folder
    return os.path.realpath(os.path.join(folder, os.path.expanduser(os.path.expandvars(name))))


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]


def _in_command(line: str, cwd: str) -> list[str]:
    """The existing files that a shell line gives to a reader, or redirects to."""
    found: list[str] = []
    program = previous = ""
    # shlex would take the backslashes out of a Windows path, and gives up at an apostrophe in a here-document.
    for word in re.findall(r"""[;&|()\n]|[<>]+|(?:"[^"]*"|'[^']*'|\\ |[^\s;&|()<>"'])+""", line):
        bare = word.replace('"', "").replace("'", "").replace("\\ ", " ")
        if word in ";&|()\n":
            program = ""
        elif program in _SHELLS and word[0] in "\"'":
            found += _in_command(word[1:-1], cwd)
        elif not program or (program in _SHELLS and word[0] != "-"):
            program = "" if "=" in word else os.path.basename(bare).lower().removesuffix(".exe")
        elif program == "cd":
            cwd = os.path.join(cwd, bare)
        elif (program in _READERS or previous in ("<", ">", ">>")) and os.path.isfile(path := os.path.join(cwd, bare)):
            found.append(path)
        previous = word
    return found
