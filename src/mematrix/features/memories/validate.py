"""Checking and cleaning the parts of a memory. Every way in shares this."""

import os
from collections.abc import Iterable

from mematrix.errors import SecretError, UsageError
from mematrix.features.caller import Caller
from mematrix.language import commands
from mematrix.language.secrets import find_secret
from mematrix.model.filters import several
from mematrix.model.limits import LABEL_BYTES, MEMORY_BYTES, check_text
from mematrix.model.paths import split_globs
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.project.ties import Ties

Names = str | Iterable[str] | None
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
_MOST_LABELS = 64
_IN_A_PROJECT = "Run it in a git repository, or run `mematrix workspace init` first."
_EXAMPLE = 'Try: mematrix remember "I use pnpm"'


def clean_text(text: str, what: str = "The text") -> str:
    check_text(text, what, MEMORY_BYTES, "Split it into several memories, or keep it in a file and remember where.")
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").rstrip()
    indent = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    # A snippet's first line keeps its indentation.
    return indent + text.lstrip() if "\n" in text.lstrip() else text.lstrip()


def clean_label(label: str, what: str) -> str:
    check_text(label, what, LABEL_BYTES)
    return " ".join(label.split())


def clean_tags(tags: Names) -> tuple[str, ...]:
    names = (
        clean_label(tag, "A tag").lstrip("# ") for given in several(tags) for tag in given.replace("，", ",").split(",")
    )
    cleaned = tuple(dict.fromkeys(filter(None, names)))
    if len(cleaned) > _MOST_LABELS:
        raise UsageError(f"A memory can have at most {_MOST_LABELS} tags.", remedy="Give fewer.", code="too-many")
    return cleaned


def clean_needed_for(text: str | None) -> str:
    return " ".join(clean_text(text or "", "--needed-for").split())


def clean_patterns(patterns: Names) -> tuple[str, ...]:
    cleaned = tuple(dict.fromkeys(filter(None, (clean_label(one, "A pattern") for one in several(patterns)))))
    if len(cleaned) > _MOST_LABELS:
        raise UsageError(f"A memory can have at most {_MOST_LABELS} patterns.", remedy="Give fewer.", code="too-many")
    remedy = "Give one command that starts with its program, as in --block 'git push --force'."
    for pattern in cleaned:
        if commands.matches_everything(pattern):
            cause = f"The pattern '{pattern}' names no program, so it would match everything."
            raise UsageError(cause, remedy=remedy, code="pattern-too-wide")
        if not commands.can_match(pattern):
            cause = (
                f"The pattern '{pattern}' would never match. "
                "A pattern has no pipe, list, redirection or leading assignment, and never stops `mematrix`."
            )
            raise UsageError(cause, remedy=remedy, code="pattern-never-matches")
    return cleaned


def tie_files(caller: Caller, files: Paths, record: Record) -> tuple[str, ...]:
    paths = [files] if isinstance(files, str | os.PathLike) else list(files or ())
    if not paths:
        return ()
    if not caller.project:
        raise UsageError(
            "--file names a project's file, and this folder is in no project.", remedy=_IN_A_PROJECT, code="no-project"
        )
    ties = Ties(caller.here.root)
    return tuple(dict.fromkeys(ties.tie(path, caller.cwd, record) for path in paths))


def check_key(record: Record) -> None:
    if record.kind == "state" and not record.key:
        raise UsageError(
            "A state needs a key, so that its next value can replace it.", remedy="Add --key NAME.", code="no-key"
        )
    if record.key and record.kind not in ("state", "handoff"):
        raise UsageError(
            f"Only a state has a key, and this is a {record.kind}.",
            remedy="Leave out --key or --kind.",
            code="key-without-state",
        )


def check_record(record: Record, *, allow_secret: bool) -> None:
    """What holds for every way in."""
    if not record.text:
        raise UsageError("There is nothing to remember: the text is empty.", remedy=_EXAMPLE, code="empty-text")
    check_text(record.text + record.reason, "The text with its reason", MEMORY_BYTES, "Split it into several memories.")
    if not allow_secret and (sort := find_secret(record.all_words)):
        raise SecretError(
            f"This seems to hold {sort}, so nothing was saved.",
            remedy="Remember where the secret is kept instead. If it is none, add --allow-secret on the command line.",
            code="secret",
        )


def clean_paths(caller: Caller, paths: Names) -> tuple[str, ...]:
    """Globs from the project's root, with forward slashes."""
    root = caller.project.root.replace(os.sep, "/") + "/" if caller.project else ""
    typed = (glob for given in several(paths) for glob in split_globs(clean_label(given, "A path").replace("\\", "/")))
    globs = tuple(dict.fromkeys(glob.removeprefix(root).removeprefix("./") for glob in typed))
    if globs and not caller.project:
        raise UsageError(
            "--path names a project's files, and this folder is in no project.",
            remedy=_IN_A_PROJECT,
            code="paths-need-project",
        )
    if outside := [glob for glob in globs if ".." in glob.split("/") or not glob.strip("!/") or glob[1:3] == ":/"]:
        raise UsageError(
            f"'{outside[0]}' is not inside the project.",
            remedy="Start from its root: --path 'src/**'",
            code="path-outside",
        )
    if len(globs) > _MOST_LABELS:
        raise UsageError(
            f"A memory can have at most {_MOST_LABELS} paths.", remedy="Give fewer, wider globs.", code="too-many"
        )
    return globs


def check_audience(place: Place | None, *, private: bool, everywhere: bool, has_files: bool) -> None:
    """Refuse options that disagree about who is to see a memory."""
    flag = "--private" if private else "--everywhere"
    if private and everywhere:
        raise UsageError(
            "--private keeps it to this project, and --everywhere doesn't.", remedy="Choose one.", code="two-audiences"
        )
    if (private or everywhere) and place and place.is_shared:
        raise UsageError(
            f"{flag} is for personal memory, and this would go to the project.",
            remedy="Choose one.",
            code="two-audiences",
        )
    if everywhere and has_files:
        raise UsageError(
            "--file and --path name this project's files.",
            remedy="Leave them out, or --everywhere.",
            code="files-everywhere",
        )


def author_for(caller: Caller, place: Place) -> str:
    """A project's memory says who saved it, since "ask me first" means nothing to a teammate without that."""
    return caller.author if place.is_shared else ""
