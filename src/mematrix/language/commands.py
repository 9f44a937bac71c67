"""Whether a shell line runs a command that a pattern names. docs/reference/rules.md gives the rules.

The hook loads this before every command, so the shell parser is imported only for a line that has a pattern's words.
"""

from __future__ import annotations

import re
from itertools import pairwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tree_sitter import Node

_SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
# Programs that run the command which follows their options, each with those of its options that take a value.
_WRAPPERS = {
    "sudo": r"-[a-zA-Z]*[CDRTUgprtu]|--(?:user|group|chdir|prompt|role|type)",
    "env": r"-[a-z]*[uCP]|--(?:unset|chdir)",
    "time": r"-[a-z]*[fo]|--(?:format|output)",
    "timeout": r"-[a-z]*[ks]|--(?:signal|kill-after)",
}
_QUOTED = r"""\$?'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)"""
_ASSIGNMENT = r"\w+="
_MOST_MOVES = 50
_DEEPEST = 8  # commands within commands; each level reads its text again, so a limit keeps the time linear


def words_of(pattern: str) -> list[str]:
    return [_unquoted(word[0]) for word in re.finditer(rf"(?s)(?:{_QUOTED}|\S)+", pattern)]


def matches_everything(pattern: str) -> bool:
    """Whether its program is only wildcards."""
    words = words_of(pattern)
    return not (words and _program(words[0]).strip("*"))


def can_match(pattern: str) -> bool:
    """Whether it is one simple command that starts with its program, which is not ours."""
    has_syntax = re.search(r"[|&;<>`，—“”]|^\$ |^\w+\(| #|, [a-z]", re.sub(_QUOTED, "x", pattern))
    first = words_of(pattern)[0]
    is_quoted_whole = " " in first.partition("/")[0]
    return not (has_syntax or re.match(_ASSIGNMENT, pattern) or is_quoted_whole or _program(first) == "mematrix")


def plain_parts(pattern: str) -> list[str]:
    """What the `skeleton` of a line holds if the pattern matches it."""
    return [part for word in words_of(pattern) for part in skeleton(word).split("*") if part.strip()]


def skeleton(line: str) -> str:
    """A line without its quoting, and with a space in place of other punctuation."""
    return re.sub(r"[^\w*-]+", " ", f" {line} ".replace('"', "").replace("'", "").replace("\\", ""))


def matching(patterns: Iterable[str], line: str) -> list[str]:
    """Those of these patterns that match a command in the line."""
    commands = [words for words, _ in _commands(line, [])]
    usable = {pattern: words_of(pattern) for pattern in patterns if not matches_everything(pattern)}
    return [pattern for pattern, wanted in usable.items() if any(_matches(wanted, words) for words in commands)]


def with_moves(line: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each command, with the folders that were entered on the way to it, by `cd` or its own `-C`."""
    for words, moves in _commands(line, []):
        yield words, moves + [name for option, name in pairwise(words) if option == "-C"]


def _matches(wanted: list[str], words: list[str]) -> bool:
    program, *rest = wanted
    # A pattern that gives a path, such as bin/deploy, is compared with as much of the command's path.
    program = program.removeprefix("./").removesuffix(".exe")
    path = words[0].removesuffix(".exe").split("/")
    if not _fits(program, "/".join(path[-1 - program.count("/") :])):
        return False
    arguments = iter(words[1:])
    has_subcommand = rest and not rest[0].startswith("-") and "*" not in rest[0]
    if has_subcommand and not _comes_after_options(rest.pop(0), arguments):
        return False
    return all(any(_fits(one, word) for word in arguments) for one in rest)


def _comes_after_options(wanted: str, arguments: Iterator[str]) -> bool:
    may_be_value = False
    for word in arguments:
        if word == wanted:
            return True
        if not (may_be_value or word.startswith("-")):
            return False
        may_be_value = word.startswith("-") and "=" not in word and word != "--"
    return False


def _fits(wanted: str, word: str) -> bool:
    if "*" not in wanted:
        return wanted == word
    from fnmatch import fnmatchcase

    return fnmatchcase(word, wanted.replace("[", "[[]").replace("?", "[?]"))


def _program(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def _unquoted(word: str) -> str:
    return re.sub(
        f"(?s){_QUOTED}", lambda part: part[1] or part[3] or re.sub(r'\\([\\"$`])', r"\1", part[2] or ""), word
    )


def _commands(line: str, moves: list[str], depth: int = 0) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each simple command, and the `cd`s of its shell so far. `sudo rm x` gives itself and `rm x`."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    tree = Parser(Language(tree_sitter_bash.language())).parse(_folded(line).encode(errors="replace"))
    waiting: list[tuple[Node, int, list[Node], list[str]]] = [(tree.root_node, depth, [], moves)]
    while waiting:
        node, depth, late, moves = waiting.pop()
        children, heir = node.named_children, None  # the child to which words after a redirection belong
        if node.type in ("subshell", "command_substitution"):
            moves = moves.copy()
        if node.type in ("command", "declaration_command", "unset_command"):
            depth += 1
            parts = [one for one in (*node.children, *late) if not one.type.endswith("_redirect")]
            if node.type == "command":
                parts = [one for one in parts if one.type != "variable_assignment"]
            words = [_unquoted((one.text or b"").decode(errors="replace")) for one in parts]
            yield from _unwrapped(words, moves.copy(), depth)
            _follow_cd(words, moves)
        elif node.type == "redirected_statement":
            # In `git push >log --force`, the grammar takes `--force` for a part of the redirection.
            late = [word for one in children[1:] for word in one.children_by_field_name("destination")[1:]]
            late += (word for one in children[1:] for word in one.children_by_field_name("argument"))  # after `<<EOF`
            heir = children[0]
        elif late and children:
            heir = children[-1]
        for child in reversed(children):
            if depth < _DEEPEST or child is heir:
                waiting.append((child, depth, late if child is heir else [], moves))


def _follow_cd(words: list[str], moves: list[str]) -> None:
    if words == ["cd", "-"] or words == ["popd"]:
        del moves[-1:]
    elif words[1:] and words[0] in ("cd", "pushd") and len(moves) < _MOST_MOVES:
        moves.append(words[-1])


def _folded(line: str) -> str:
    """With very long lines continued on the next. The parser is quadratic in the length of a here-document's line."""
    return re.sub(r"([^\n]{1000}[^ \n]* )|[^\n]+", lambda part: f"{part[1]}\\\n" if part[1] else part[0], line)


def _unwrapped(words: list[str], moves: list[str], depth: int) -> Iterator[tuple[list[str], list[str]]]:
    layers: list[list[str]] = []
    while words and len(layers) < _DEEPEST:
        layers.append(words)
        words = _wrapped_command(words)
    if not layers or (program := _program(layers[-1][0])) == "mematrix":
        return
    yield from ((layer, moves) for layer in layers)
    if program in _SHELLS and depth < _DEEPEST:
        arguments = iter(layers[-1][1:])
        if any(re.fullmatch(r"-[a-zA-Z]+", word) and "c" in word for word in arguments):
            script = next((word for word in arguments if not word.startswith("-")), "")
            yield from _commands(script, moves.copy(), depth)


def _wrapped_command(words: list[str]) -> list[str]:
    """The command that a program such as `sudo` is told to run, if it is one of those."""
    program, arguments = _program(words[0]), iter(words[1:])
    if program not in _WRAPPERS:
        return []
    for word in arguments:
        if re.fullmatch(_WRAPPERS[program], word):
            next(arguments, "")
        elif not (word.startswith("-") or word == "{" or re.match(_ASSIGNMENT, word)):
            if program == "timeout":  # This word is the duration.
                return list(arguments)
            return [word, *arguments]
    return []
