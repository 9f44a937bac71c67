"""OpenCode 1 and 2: every session is in one SQLite database, which has tables for either version or for both."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from mematrix.agents.registry import Agent
from mematrix.features.sessions.transcripts.formats.jsonlines import UNKNOWN_FORMAT
from mematrix.features.sessions.transcripts.formats.tools import answer, tool_events
from mematrix.features.sessions.transcripts.model import (
    ODD_ROW,
    ROW_BYTES,
    Reader,
    Row,
    SessionEvent,
    Transcript,
    UnreadableError,
)
from mematrix.i18n import tr
from mematrix.language.prompts import persons_words

# For each table of sessions, how to get one session's rows as their role, time and JSON.
_ROWS = {
    "session": """
        SELECT CASE WHEN json_valid(message.data) THEN json_extract(message.data, '$.role') END,
               message.time_created, CAST(part.data AS BLOB)
        FROM message JOIN part ON part.message_id = message.id
        WHERE message.session_id = ? AND length(CAST(part.data AS BLOB)) < ?
        ORDER BY message.time_created, message.id, part.id""",
    "session_v2": """
        SELECT type, time_created, CAST(data AS BLOB) FROM session_message
        WHERE session_id = ? AND length(CAST(data AS BLOB)) < ? ORDER BY seq""",
}
# A session's own time of change lags behind its messages. So those that changed within this many seconds of the
# newest count as changed whenever the database does.
_STILL_OPEN = 3600
_TYPICAL_BYTES = 1 << 19  # of a session, for the progress bar


class OpenCode(Reader):
    templates = "command*/**/*.md"

    def __init__(self) -> None:
        self._tables: dict[str, str] = {}  # by a transcript's key

    def paths(self, agent: Agent, environ: Mapping[str, str]) -> list[str]:
        paths = super().paths(agent, environ)
        chosen = str(agent.data_folder(environ) / environ.get("OPENCODE_DB", ""))
        if chosen not in paths and os.path.isfile(chosen):
            paths.append(chosen)
        return paths

    def find(self, agent: str, path: str) -> list[Transcript]:
        if not os.path.getsize(path):
            return []
        found = {}
        with _opened(path) as database:
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if tables.isdisjoint(_ROWS):
                raise UnreadableError(tr(UNKNOWN_FORMAT))
            # A session that version 2 took over from version 1 is in both tables, and the later one wins.
            for table in filter(tables.__contains__, _ROWS):
                sql = f"SELECT id, directory, time_created, time_updated FROM {table} WHERE parent_id IS NULL"
                for name, folder, created, updated in database.execute(sql):
                    transcript = Transcript(self, agent, path, f"{path}#{name}", 0, _TYPICAL_BYTES)
                    transcript.id, transcript.folder = str(name), str(folder or "")
                    transcript.started, transcript.ended = _seconds(created), _seconds(updated)
                    found[name], self._tables[transcript.key] = transcript, table
        newest = max((transcript.ended for transcript in found.values()), default=0)
        changes = tuple(os.stat(name).st_mtime_ns for name in (path, f"{path}-wal") if os.path.exists(name))
        for transcript in found.values():
            transcript.stamp = hash((transcript.ended, changes if newest - transcript.ended < _STILL_OPEN else ()))
        return list(found.values())

    def events(self, transcript: Transcript, *, with_tools: bool) -> Iterator[SessionEvent]:
        sql = _ROWS[self._tables[transcript.key]]
        with _opened(transcript.path) as database:
            for role, created, data in database.execute(sql, (transcript.id, ROW_BYTES)):
                events = []
                with suppress(*ODD_ROW):
                    if with_tools or not data.startswith(b'{"type":"tool"') or b'"question"' in data[:200]:
                        events = list(_events_in(role, json.loads(data)))
                for event in events:
                    event.at = _seconds(created)
                    yield event


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    """Open it so as to create nothing beside it, and never to keep OpenCode waiting."""
    is_in_use = any(os.path.exists(path + suffix) for suffix in ("-shm", "-journal"))
    mode = "mode=ro&readonly_shm=1" if is_in_use else "immutable=1"
    try:
        with closing(sqlite3.connect(f"{Path(path).absolute().as_uri()}?{mode}", uri=True, timeout=0.2)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_ERROR"):
            raise UnreadableError(tr(UNKNOWN_FORMAT)) from None
        raise UnreadableError(tr("it is in use or damaged ({error}).", error=error)) from None


def _seconds(milliseconds: object) -> float:
    if isinstance(milliseconds, int | float) and 1e9 < milliseconds < 3e13:
        return milliseconds / 1000
    return 0


def _events_in(role: str, row: Row) -> Iterator[SessionEvent]:
    """Of a part of version 1, or a message of version 2."""
    if role == "user":
        # Version 2 stores what plugins add as part of the prompt. Only our own additions can be told from the person's.
        if row.get("type", "text") == "text" and not row.get("synthetic") and not row.get("ignored"):
            yield SessionEvent("person", _typed(row["text"]))
    elif role == "assistant":
        for part in row.get("content", [row]):
            if part["type"] == "text" and not part.get("synthetic"):
                yield SessionEvent("agent", part["text"])
            elif part["type"] == "tool" and isinstance(arguments := part["state"].get("input"), dict):
                yield from tool_events(part.get("tool") or part["name"], arguments)
                if part.get("tool") == "question":
                    questions = (asked["question"] for asked in arguments["questions"])
                    yield from map(answer, questions, part["state"]["metadata"]["answers"])


def _typed(text: str) -> str:
    text = persons_words(text)
    if "Base directory for this skill:" in text:  # a skill that was called as a command
        return ""
    # `opencode run` puts a prompt that has spaces in quotes.
    quoted = re.fullmatch(r'"((?:[^"\\]|\\"?)*+)"', text)
    if quoted and " " in text:
        return quoted[1].replace('\\"', '"')
    return text
