"""What `activity` shows: a line of JSON for each thing that happened, in one file for each day, outside the store.

A line names memories by their ids. It has words only for those that left a workspace, whose archive keeps none.
Nothing here may make a command fail, so where a sandbox forbids writing, nothing is noted.
"""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from mematrix.errors import StorageError
from mematrix.store.disk import files
from mematrix.store.disk.folders import state_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

KEPT_DAYS = 30
_FILE_BYTES = 256 * 1024  # A day has two such files at most, and then loses its oldest lines.


class Journal:
    def __init__(self, home: str) -> None:
        self.folder = os.path.join(state_folder(), f"activity-{files.name_for(home)}")
        self.doer = ""  # who is writing now, for a change that the files don't sign until afterwards

    def add(self, now: datetime, **entry: object) -> None:
        line = json.dumps({"at": now.isoformat(timespec="milliseconds"), **entry}, separators=(",", ":"))
        name = f"{now.date()}.jsonl"
        with suppress(OSError, StorageError):
            if not os.path.exists(path := os.path.join(self.folder, name)):
                self._drop_old(now)
            elif os.path.getsize(path) > _FILE_BYTES:
                os.replace(path, os.path.join(self.folder, f"{now.date()}-earlier.jsonl"))
            self._write(name, f"\n{line}", os.O_APPEND)  # The line break comes first, to end a torn line.

    def note_run(self, agent: str) -> None:
        with suppress(OSError, StorageError):
            self._write(f"ran-{agent}", "\n", 0)

    def last_run(self, agent: str) -> float | None:
        """When the agent's hooks last ran. Unlike the lines, this is kept however long ago it was."""
        with suppress(OSError):
            return os.path.getmtime(os.path.join(self.folder, f"ran-{agent}"))
        return None

    def entries(self, now: datetime) -> "Iterator[dict[str, Any]]":
        """The oldest first."""
        self._drop_old(now)
        for path in self._paths():
            yield from _read(path)

    def erase(self, ids: Collection[str], texts: Collection[str]) -> None:
        """Take out these memories and any that quote these texts. All that stays is that they were purged."""
        for path in self._paths():
            entries = list(_read(path))
            for entry in entries:
                words = entry.get("words", {})
                gone = {*ids, *(one for one in words if any(text in words[one]["text"] for text in texts))}
                entry["words"] = {one: fields for one, fields in words.items() if one not in gone}
                if entry["event"] != "purged":
                    entry["ids"] = [one for one in entry["ids"] if one not in gone]
            files.replace(path, "".join(f"\n{json.dumps(entry)}" for entry in entries).encode())

    def _write(self, name: str, text: str, flag: int) -> None:
        files.make_folder(self.folder)
        with open(os.open(os.path.join(self.folder, name), os.O_WRONLY | os.O_CREAT | flag, 0o600), "wb") as file:
            file.write(text.encode())

    def _paths(self) -> list[str]:
        return sorted(os.path.join(self.folder, one) for one in files.names_in(self.folder) if one.endswith(".jsonl"))

    def _drop_old(self, now: datetime) -> None:
        for path in self._paths():
            if os.path.basename(path) < str(now.date() - timedelta(KEPT_DAYS)):
                with suppress(OSError):
                    os.unlink(path)


def _read(path: str) -> "Iterator[dict[str, Any]]":
    for line in files.contents(path).split(b"\n"):
        with suppress(ValueError):
            if isinstance(entry := json.loads(line), dict) and {"at", "event", "ids"} <= entry.keys():
                yield entry
