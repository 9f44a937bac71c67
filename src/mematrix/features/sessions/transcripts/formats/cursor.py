"""Cursor: a file for each session. Its rows have no time, and only the name of a folder above it names the project."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from mematrix.features.sessions.transcripts.formats.jsonlines import JsonLines, text_of
from mematrix.features.sessions.transcripts.formats.tools import tool_uses
from mematrix.features.sessions.transcripts.model import Row, SessionEvent, Transcript


class Cursor(JsonLines):
    noise = rb'\A\{"type"'

    def __init__(self) -> None:
        self._folders: dict[str, list[str]] = {}

    def describe(self, row: Row, transcript: Transcript) -> bool:
        if not row.keys() >= {"role", "message"}:
            return False
        path = Path(transcript.path)
        transcript.id, slug = path.stem, _slug(path.parents[2].name)
        if slug not in self._folders:
            self._folders[slug] = list(_folders_named(slug, path.anchor))
        if len(self._folders[slug]) == 1:  # a guess could give the session to another project
            transcript.folder = self._folders[slug][0]
        return True

    def events_in(self, row: Row) -> Iterator[SessionEvent]:
        text = text_of(content := row["message"]["content"])
        if row["role"] == "assistant":
            yield SessionEvent("agent", text.removesuffix("[REDACTED]"))  # which stands for its reasoning
            yield from tool_uses(content)
        elif typed := re.search(r"(?s)<user_query>(.*)</user_query>", text):
            yield SessionEvent("person", typed[1])
        elif row["role"] == "user" and not text.startswith("<"):
            yield SessionEvent("person", text)


def _slug(path: str) -> str:
    return re.sub("[^a-z0-9]+", "-", path.lower()).strip("-")


def _folders_named(slug: str, folder: str) -> Iterator[str]:
    """The folders whose paths give this slug, as both `/my/app` and `/my-app` give `my-app`."""
    own = _slug(folder)
    if own == slug:
        yield folder
    if (own and not f"{slug}-".startswith(f"{own}-")) or (own == slug and os.path.exists(f"{folder}/.git")):
        return
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                yield from _folders_named(slug, entry.path)
