"""Editing a memory's text in the user's editor. No lock is held while it is open."""

import os
import re
import shlex
import subprocess
import sys
import tempfile

from mematrix.api import Mematrix
from mematrix.backend import locate
from mematrix.cli.inputs import read_input
from mematrix.errors import MematrixError, UsageError
from mematrix.features.memories.correct import Changed
from mematrix.i18n import marked, os_reason, sentences, tr
from mematrix.model.limits import MEMORY_BYTES

_REMEDY = marked("Set $EDITOR, or give the change as options, such as --text.")


def _editor() -> list[str]:
    command = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not command and not sys.stdin.isatty():
        raise UsageError(
            tr("No change was given, and there is no editor to open."), remedy=tr(_REMEDY), code="no-editor"
        )
    try:
        if os.name == "nt":  # where a backslash escapes nothing
            return [word.strip('"') for word in shlex.split(command or "notepad", posix=False)]
        return shlex.split(command or "vi")
    except ValueError as error:
        raise UsageError(
            tr("$EDITOR can't be read: {error}.", error=error), remedy=tr(_REMEDY), code="no-editor"
        ) from None


def edit_in_editor(memory: Mematrix, memory_id: str, *, allow_secret: bool) -> Changed:
    old = memory.edit(memory_id).memory  # changes nothing, but refuses an archived memory before the editor opens
    editor = _editor()
    name = re.sub(r"\W", "", old.id)[:8]  # an id that was typed by hand may hold a slash
    descriptor, path = tempfile.mkstemp(prefix=f"mematrix-{name}-", suffix=".md")
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f"{old.text}\n")
    try:
        code = subprocess.call([locate(editor[0], (".exe", ".cmd", ".bat")), *editor[1:], path])
    except OSError as error:
        os.unlink(path)
        cause = tr("Could not start {editor}: {reason}.", editor=editor[0], reason=os_reason(error))
        raise MematrixError(cause, remedy=tr(_REMEDY), code="no-editor") from None
    try:
        if code:
            cause = tr("{editor} exited with status {status}, so nothing was changed.", editor=editor[0], status=code)
            raise MematrixError(cause, code="editor-failed")
        text = read_input(path, 2 * MEMORY_BYTES)
        result = memory.edit(old.id, text=text, if_text=old.text, allow_secret=allow_secret)
    except MematrixError as error:
        remedy = sentences(error.remedy, tr("What you typed is kept in {path}", path=path))
        raise type(error)(error.message, remedy=remedy, code=error.problem.code) from None
    os.unlink(path)
    return result
