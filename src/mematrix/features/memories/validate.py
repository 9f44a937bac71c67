"""Checking and cleaning the parts of a memory. Every way in shares this."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from mematrix.errors import SecretError, UsageError
from mematrix.features.caller import Caller
from mematrix.i18n import marked, sentences, tr
from mematrix.language import commands
from mematrix.language.cues import announces_change, negations
from mematrix.language.dates import When, parse_moment
from mematrix.language.headings import is_reversed
from mematrix.language.secrets import find_secret
from mematrix.model.filters import comma_separated, several
from mematrix.model.limits import LABEL_BYTES, MEMORY_BYTES, check_text
from mematrix.model.paths import split_globs
from mematrix.model.place import Place
from mematrix.model.record import Record
from mematrix.project.finding import Project
from mematrix.project.ties import Ties

Names = str | Iterable[str] | None
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
_MOST_LABELS = 64
_SPLIT_IT = marked("Split it into several memories, or keep it in a file and remember where.")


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
        fields["before"] = _clean_patterns(given.before, "--before")
    if given.block is not None:
        fields["block"] = _clean_patterns(given.block, "--block")
    if given.pin is not None:
        fields["pinned"] = given.pin
    return fields


def need_project(caller: Caller, option: str, code: str = "no-project") -> Project:
    if not caller.project:
        cause = tr("{option} is for a memory of one project, and this folder is in no project.", option=option)
        raise UsageError(cause, remedy=tr("Run it in the project's folder."), code=code)
    return caller.project


def _distinct(items: Iterable[str], option: str) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(items))
    if len(distinct) > _MOST_LABELS:
        cause = tr("{option}: a memory can have at most {most}.", option=option, most=_MOST_LABELS)
        raise UsageError(cause, remedy=tr("Give fewer."), code="too-many")
    return distinct


def clean_text(text: str, what: str = marked("Text")) -> str:
    check_text(text, what, MEMORY_BYTES, _SPLIT_IT)
    text = text.replace("\r\n", "\n").removeprefix("\ufeff").rstrip()
    indent = text[: len(text) - len(text.lstrip())].rpartition("\n")[2]
    # A snippet's first line keeps its indentation.
    return indent + text.lstrip() if "\n" in text.lstrip() else text.lstrip()


def clean_label(label: str, what: str) -> str:
    check_text(label, what, LABEL_BYTES)
    return " ".join(label.split())


def clean_tags(tags: Names) -> tuple[str, ...]:
    names = comma_separated(tags)
    return _distinct(filter(None, (clean_label(tag, marked("Tag")).lstrip("# ") for tag in names)), "--tag")


def _clean_patterns(given: Names, option: str) -> tuple[str, ...]:
    lines = (line for one in several(given) for line in one.replace("\\\n", " ").split("\n"))
    typed = (clean_label(line, marked("Pattern")) for line in lines)
    patterns = _distinct(filter(None, typed), option)
    remedy = tr("Give one command that starts with its program, as in --block 'git push --force'.")
    for pattern in patterns:
        if commands.matches_everything(pattern):
            cause = tr("The pattern '{pattern}' names no program, so it would match everything.", pattern=pattern)
            raise UsageError(cause, remedy=remedy, code="pattern-too-wide")
        if not commands.can_match(pattern):
            why = tr("A pattern is one plain command, with no pipe, list or redirection, and never stops `mematrix`.")
            cause = sentences(tr("The pattern '{pattern}' would never match.", pattern=pattern), why)
            raise UsageError(cause, remedy=remedy, code="pattern-never-matches")
    return patterns


def tie_files(caller: Caller, files: Paths, record: Record) -> tuple[str, ...]:
    paths = [files] if isinstance(files, str | os.PathLike) else list(files or ())
    if not paths:
        return ()
    ties = Ties(need_project(caller, "--file").root)
    return tuple(dict.fromkeys(ties.tie(path, caller.cwd, record) for path in paths))


def check_still_rejected(old: Record, text: str, given: Given) -> None:
    """New words keep the old kind. "We use it now" must not come out as "Rejected: We use it now"."""
    if old.kind == "rejected" and not given.kind and announces_change(text) and not announces_change(old.text):
        cause = tr("{id} is a rejected approach, and the new words may say what is done instead.", id=old.id)
        remedy = tr("Add --kind decision if they do, or --kind rejected if they name what was dropped.")
        raise UsageError(cause, remedy=remedy, code="kind-needed")


def check_stands_alone(old: Record, text: str, given: Given) -> None:
    """A replacement leaves a heading such as "Never". "Force-push to main" must not come out as a rule to do so."""
    says_which = given.kind or old.kind == "rejected" or negations(text) or announces_change(text)
    if is_reversed(old.section, old.kind) and not says_which:
        cause = tr("{id} stands under '{heading}', and its replacement would not.", id=old.id, heading=old.section)
        remedy = tr("Say in the new words what is ruled out, or add --kind if they hold as they are.")
        raise UsageError(cause, remedy=remedy, code="kind-needed")


def check_key(record: Record) -> None:
    if record.kind == "state" and not record.key:
        cause = tr("A state needs a key, so that its next value can replace it.")
        raise UsageError(cause, remedy=tr("Add --key NAME."), code="no-key")
    if record.key and record.kind not in ("state", "handoff"):
        cause = tr("Only a state has a key, and this is a {kind}.", kind=tr(record.kind))
        raise UsageError(cause, remedy=tr("Leave out --key or --kind."), code="key-without-state")


def check_record(record: Record, *, allow_secret: bool) -> None:
    """What holds for every way in."""
    if not record.text:
        cause = tr("There is nothing to remember: the text is empty.")
        raise UsageError(cause, remedy=tr('Try: mematrix remember "I use pnpm"'), code="empty-text")
    check_text(record.text + record.reason, marked("Text with its reason"), MEMORY_BYTES, _SPLIT_IT)
    if not allow_secret and (sort := find_secret(record.all_words)):
        cause = tr("This seems to hold {sort}, so nothing was saved.", sort=tr(sort))
        remedy = tr("Remember where the secret is kept instead. If it is none, add --allow-secret on the command line.")
        raise SecretError(cause, remedy=remedy, code="secret")


def _clean_paths(caller: Caller, paths: Names) -> tuple[str, ...]:
    """Globs from the project's root, with forward slashes."""
    root = caller.here.root.replace(os.sep, "/") + "/"
    labels = (clean_label(given, marked("Path")).replace("\\", "/") for given in several(paths))
    typed = (glob for label in labels for glob in split_globs(label))
    if globs := _distinct((glob.removeprefix(root).removeprefix("./") for glob in typed), "--path"):
        need_project(caller, "--path", "paths-need-project")
    if outside := [glob for glob in globs if ".." in glob.split("/") or not glob.strip("!/") or glob[1:3] == ":/"]:
        cause = tr("'{path}' is not inside the project.", path=outside[0])
        raise UsageError(cause, remedy=tr("Start from its root: --path 'src/**'"), code="path-outside")
    return globs


def check_audience(place: Place | None, *, private: bool, everywhere: bool, has_files: bool) -> None:
    """Refuse options that disagree about who is to see a memory."""
    flag = "--private" if private else "--everywhere"
    if private and everywhere:
        cause = tr("--private keeps it to this project, and --everywhere doesn't.")
        raise UsageError(cause, remedy=tr("Choose one."), code="two-audiences")
    if (private or everywhere) and place and place.is_shared:
        cause = tr("{flag} is for personal memory, and this would go to the project.", flag=flag)
        raise UsageError(cause, remedy=tr("Choose one."), code="two-audiences")
    if everywhere and has_files:
        cause = tr("--file and --path name this project's files.")
        raise UsageError(cause, remedy=tr("Leave them out, or --everywhere."), code="files-everywhere")


def author_for(caller: Caller, place: Place) -> str:
    """A project's memory says who saved it, since "ask me first" means nothing to a teammate without that."""
    return caller.author if place.is_shared else ""
