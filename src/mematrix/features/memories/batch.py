"""`remember --batch`: JSON Lines, all checked before any is written."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

from mematrix.errors import MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories.drafting import Draft, Options, draft
from mematrix.features.memories.remember import Remembered, save
from mematrix.features.memories.validate import Names, Paths
from mematrix.i18n import listed, sentences, tr
from mematrix.model.limits import MEMORY_BYTES
from mematrix.store.markdown.blocks import count_lines

Line = str | Mapping[str, object]

_TYPES = {field.name: field.type for field in fields(Options) if field.name not in ("allow_secret", "shared")}
_KEYS = ("text", *_TYPES)
PART_LINES = 50_000
_EXAMPLE = '{"text": "I use pnpm", "tags": ["tools"]}'


def _numbered(lines: str | Iterable[Line]) -> Iterator[tuple[int, Line]]:
    """The lines that are not blank, with their numbers."""
    if not isinstance(lines, str):
        yield from ((number, line) for number, line in enumerate(lines, 1) if not isinstance(line, str) or line.strip())
        return
    number, end = 1, 0
    for found in re.finditer(r"\S[^\r\n]*", lines):
        number, end = number + count_lines(lines[end : found.start()]), found.end()
        yield number, found[0]


def _draft(caller: Caller, number: int, line: Line, defaults: Options) -> Draft:
    try:
        given = _options(line)
        return draft(caller, given.pop("text"), replace(defaults, **given) if given else defaults)
    except MematrixError as error:
        cause = tr("Batch line {number}: {message}", number=number, message=error.message)
        remedy = sentences(error.remedy, tr("No line of the batch was saved."))
        raise type(error)(cause, remedy=remedy, code=error.problem.code) from None


def save_batch(caller: Caller, lines: str | Iterable[Line], *, dry_run: bool, **options: Any) -> Iterator[Remembered]:
    """`options` are remember's, for the lines that don't give their own.

    A long batch is written a part at a time, so that it is never all in memory as records.
    """
    defaults = Options(**options)
    drafts: list[Draft] = []
    rest: list[tuple[int, Line]] = []
    for number, line in _numbered(lines):
        checked = _draft(caller, number, line, defaults)
        if dry_run or len(drafts) < PART_LINES:
            drafts.append(checked)
        else:
            rest.append((number, line))
    yield from save(caller, drafts, dry_run=dry_run)
    for start in range(0, len(rest), PART_LINES):
        try:
            yield from save(caller, [_draft(caller, *one, defaults) for one in rest[start : start + PART_LINES]])
        except MematrixError as error:
            saved = tr("The lines before line {number} of the batch are saved.", number=rest[start][0])
            raise type(error)(error.message, remedy=sentences(error.remedy, saved), code=error.problem.code) from None


def _bad_line(cause: str, remedy: str = "") -> UsageError:
    remedy = remedy or tr("Each line is a JSON object like {example}.", example=_EXAMPLE)
    return UsageError(cause, remedy=remedy, code="bad-batch-line")


def _options(line: Line) -> dict[str, Any]:
    given = _parsed(line) if isinstance(line, str) else line
    if not isinstance(given, Mapping) or given.get("text") is None:
        raise _bad_line(tr('It is not an object with a "text".'))
    options = {name: value for name, value in given.items() if value is not None}
    for name, value in options.items():
        if name not in _KEYS:
            raise _bad_line(
                tr('"{name}" is not a key.', name=str(name)[:40]), tr("The keys are: {names}.", names=listed(_KEYS))
            )
        _check_type(name, value)
    return options


def _parsed(line: str) -> object:
    if len(line) > 8 * MEMORY_BYTES:
        raise _bad_line(tr("It is far over the limit of 64 KiB for a memory."))
    try:
        return json.loads(line.strip().removeprefix("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise _bad_line(tr("It is not JSON ({reason}).", reason=getattr(error, "msg", error))) from None


def _check_type(name: str, value: object) -> None:
    if _TYPES.get(name) in (bool, bool | None):
        if not isinstance(value, bool):
            raise _bad_line(tr('"{name}" must be true or false.', name=name))
    elif _TYPES.get(name) in (Names, Paths):
        is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
        if not (is_list or isinstance(value, str)):
            raise _bad_line(tr('"{name}" must be a list of strings.', name=name))
    elif not isinstance(value, str):
        raise _bad_line(tr('"{name}" must be a string.', name=name))
