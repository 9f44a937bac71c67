"""Changes to an agent's files, gathered in memory so that a refusal or a dry run leaves all of them untouched."""

import contextlib
import json
import os
import shutil
from pathlib import Path

from mematrix.errors import Problem, StorageError
from mematrix.i18n import sentences, tr
from mematrix.model.limits import IMPORT_BYTES
from mematrix.store.disk import files

RECEIPT = "mematrix-install.json"


def unreadable(path: Path, cause: str, line: int = 0) -> StorageError:
    cause = sentences(cause, tr("This agent's settings were left as they are."))
    remedy = tr("Mend that, then run the command again.")
    return StorageError.of(Problem("agent-settings", cause, remedy, str(path), line))


class PendingFiles:
    """The files of one agent, as they will be.

    Removing an entry also removes the object, file and folders that it leaves empty. Any that existed and were empty
    before the install must stay, so a receipt file in the agent's folder lists them. Most installs need no receipt.
    """

    def __init__(self, folder: Path, user_home: Path) -> None:
        self.folder, self._receipt = folder, folder / RECEIPT
        self._user_home = user_home
        self._before: dict[Path, str | None] = {}
        self._after: dict[Path, str | None] = {}
        self._status: dict[Path, os.stat_result | None] = {}
        try:
            found = json.loads(self.read(self._receipt) or "{}")["was_empty"]
            self._was_empty: dict[str, str] = {place: text for place, text in found.items() if isinstance(text, str)}
        except (ValueError, LookupError, TypeError, AttributeError):
            self._was_empty = {}
        self.edits = 0

    def read(self, path: Path) -> str | None:
        if path not in self._after:
            self._before[path], self._status[path] = _read(path)
            self._after[path] = self._before[path]
        return self._after[path]

    def write(self, path: Path, text: str | None) -> None:
        """Set a file's text. None deletes it."""
        if text == self.read(path):
            return
        existing = _nearest_existing(path)
        if existing != path and existing.is_dir() and not any(existing.iterdir()):
            self.note_empty(existing, "", "")
        self._after[path] = text
        self.edits += 1

    def note_empty(self, path: Path, inside: str, text: str) -> None:
        """Record the text of something that was there, and empty, before we added to it."""
        self._was_empty.setdefault(self._place(path, inside), text)

    def original(self, path: Path, inside: str) -> str | None:
        """The text that `note_empty` recorded, or None if we made the thing ourselves."""
        return self._was_empty.get(self._place(path, inside))

    def check_writable(self) -> None:
        for path in self._changed():
            files.check_writable(_nearest_existing(path))

    def save(self, *, wired: bool) -> None:
        """Write the changes. `wired` says whether anything of ours is meant to stay."""
        self._after[self._receipt] = None
        if wired and self._was_empty:
            self._after[self._receipt] = json.dumps({"was_empty": self._was_empty}, indent=2) + "\n"
        changed = self._changed()
        for path in changed:
            # A running agent rewrites its own settings now and then.
            if _read(path)[0] != self._before[path]:
                raise files.ChangedError(path)
        for path, text in changed.items():
            with files.saving(path):
                if text is None:
                    path.unlink()
                else:
                    files.replace(path, text.encode(), was=self._status[path], is_new=self._status[path] is None)
        for path in (path for path, text in changed.items() if text is None):
            self._prune(path.parent)

    def _changed(self) -> dict[Path, str | None]:
        return {path: text for path, text in self._after.items() if text != self._before[path]}

    def _prune(self, folder: Path) -> None:
        with contextlib.suppress(OSError):
            while folder != self._user_home and self.original(folder, "") is None:
                if os.listdir(folder) == ["__pycache__"]:  # left by an agent that ran our Python plugin
                    shutil.rmtree(folder / "__pycache__")
                folder.rmdir()
                folder = folder.parent

    def _place(self, path: Path, inside: str) -> str:
        # Relative, so that the receipt still holds when the folder is moved or shared as dotfiles.
        place = os.path.relpath(path.parent.resolve() / path.name, self.folder.resolve())
        return f"{Path(place).as_posix()}#{inside}".rstrip("#")


def _nearest_existing(path: Path) -> Path:
    return next(place for place in (path, *path.resolve().parents) if place.exists())


def _read(path: Path) -> tuple[str | None, os.stat_result | None]:
    try:
        data, status = files.read(path, IMPORT_BYTES)
        return data.decode(), status
    except FileNotFoundError:
        return None, None
    except UnicodeDecodeError:
        raise unreadable(path, tr("it is not UTF-8.")) from None
