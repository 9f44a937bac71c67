"""Checking and cleaning the parts of a memory. Every way in shares this."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mematrix.errors import SecretError, UsageError
from mematrix.features.caller import Caller
from mematrix.i18n import marked
from mematrix.language import commands
from mematrix.language.dates import When, parse_moment
from mematrix.language.secrets import find_secret
from mematrix.model.filters import several
from mematrix.model.limits import LABEL_BYTES, MEMORY_BYTES, check_text
from mematrix.model.paths import split_globs
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.project.finding import Project
from mematrix.project.ties import Ties

Names = str | Iterable[str] | None
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
_MOST_LABELS = 64
_EXAMPLE = 'Try: mematrix remember "I use pnpm"'


@dataclass(eq=False, repr=False, kw_only=True)
class Given:
    """The options that `remember` and `edit` share. None leaves a field as it is, and an empty value clears it."""

    kind: str | None = None
    to: str | None = None
    key: str | None = None
    reason: str | None = None
    expires: When | None = None
    tags: Names = None
    files: Paths = None
    paths: Names = None
    needed_for: str | None = None
    before: Names = None
    block: Names = None
    private: bool = False
    everywhere: bool = False
    pin: bool | None = None
    allow_secret: bool = False


def cleaned(caller: Caller, given: Given) -> dict[str, Any]:
    """The fields of a record that these options set, other than its kind, place and files."""
    fields: dict[str, Any] = {}
    if given.key is not None:
        fields["key"] = clean_label(given.key, marked("Key"))
    if given.reason is not None:
        fields["reason"] = clean_text(given.reason, marked("Reason")).strip()
    if given.expires in ("", "never"):
        fields["expires"] = None
    elif given.expires:
        fields["expires"] = parse_moment(given.expires, caller.now(), ahead=True)
    if given.tags is not None:
        fields["tags"] = clean_tags(given.tags)
    if given.paths is not None:
        fields["paths"] = _clean_paths(caller, given.paths)
    if given.needed_for is not None:
        fields["needed_for"] = " ".join(clean_text(given.needed_for, "--needed-for").split())
    if given.before is not None:
        fields["before"] = _clean_patterns(given.before)
    if given.block is not None:
        fields["block"] = _clean_patterns(given.block)
    if given.pin is not None:
        fields["pinned"] = given.pin
    return fields


def need_project(caller: Caller, option: str, code: str = "no-project") -> Project:
    if not caller.project:
        cause = f"{option} is for a memory of one project, and this folder is in no project."
        raise UsageError(cause, remedy="Run it in the project's folder.", code=code)
    return caller.project


def _distinct(items: Iterable[str], what: str) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(items))
    if len(distinct) > _MOST_LABELS:
        raise UsageError(f"A memory can have at most {_MOST_LABELS} {what}.", remedy="Give fewer.", code="too-many")
    return distinct


def clean_text(text: str, what: str = marked("Text")) -> str:
    check_text(
        text, what, MEMORY_BYTES, marked("Split it into several memories, or keep it in a file and remember where.")
    )
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").rstrip()
    indent = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    # A snippet's first line keeps its indentation.
    return indent + text.lstrip() if "\n" in text.lstrip() else text.lstrip()


def clean_label(label: str, what: str) -> str:
    check_text(label, what, LABEL_BYTES)
    return " ".join(label.split())


def clean_tags(tags: Names) -> tuple[str, ...]:
    names = (tag for given in several(tags) for tag in given.replace("，", ",").split(","))
    return _distinct(filter(None, (clean_label(tag, marked("Tag")).lstrip("# ") for tag in names)), "tags")


def _clean_patterns(given: Names) -> tuple[str, ...]:
    patterns = _distinct(filter(None, (clean_label(one, marked("Pattern")) for one in several(given))), "patterns")
    remedy = "Give one command that starts with its program, as in --block 'git push --force'."
    for pattern in patterns:
        if commands.matches_everything(pattern):
            cause = f"The pattern '{pattern}' names no program, so it would match everything."
            raise UsageError(cause, remedy=remedy, code="pattern-too-wide")
        if not commands.can_match(pattern):
            cause = (
                f"The pattern '{pattern}' would never match. "
                "A pattern has no pipe, list, redirection or leading assignment, and never stops `mematrix`."
            )
            raise UsageError(cause, remedy=remedy, code="pattern-never-matches")
    return patterns


def tie_files(caller: Caller, files: Paths, record: Record) -> tuple[str, ...]:
    paths = [files] if isinstance(files, str | os.PathLike) else list(files or ())
    if not paths:
        return ()
    ties = Ties(need_project(caller, "--file").root)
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
    check_text(
        record.text + record.reason,
        marked("Text with its reason"),
        MEMORY_BYTES,
        marked("Split it into several memories."),
    )
    if not allow_secret and (sort := find_secret(record.all_words)):
        raise SecretError(
            f"This seems to hold {sort}, so nothing was saved.",
            remedy="Remember where the secret is kept instead. If it is none, add --allow-secret on the command line.",
            code="secret",
        )


def _clean_paths(caller: Caller, paths: Names) -> tuple[str, ...]:
    """Globs from the project's root, with forward slashes."""
    root = caller.here.root.replace(os.sep, "/") + "/"
    typed = (
        glob for given in several(paths) for glob in split_globs(clean_label(given, marked("Path")).replace("\\", "/"))
    )
    if globs := _distinct((glob.removeprefix(root).removeprefix("./") for glob in typed), "paths"):
        need_project(caller, "--path", "paths-need-project")
    if outside := [glob for glob in globs if ".." in glob.split("/") or not glob.strip("!/") or glob[1:3] == ":/"]:
        raise UsageError(
            f"'{outside[0]}' is not inside the project.",
            remedy="Start from its root: --path 'src/**'",
            code="path-outside",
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
