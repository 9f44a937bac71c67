"""A store's optional config.toml."""

import os
import re
from collections.abc import Callable

from mematrix.errors import MematrixError, Problem
from mematrix.i18n import LANGUAGES, listed, marked, system_language, tr
from mematrix.store.disk import files
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.layout import Store

Value = bool | int | str | list[str]

# Every setting, by its dotted name, with its default. An empty list of targets means the usual four files,
# and an empty language means the system's.
DEFAULTS: dict[str, Value] = {
    "language": "",
    "track": True,
    "author": True,
    "hook.prompts": True,
    "hook.files": True,
    "hook.subagents": True,
    "hook.commands": True,
    "hook.failures": True,
    "sessions.exclude": [],
    "sync.auto": True,
    "sync.budget": 12 * 1024,
    "sync.targets": [],
}
_REMEDIES = {
    bool: marked("Set it to true or false."),
    int: marked("Set it to a whole number above 0."),
    str: marked('Set it to "en", "zh-Hans" or "zh-Hant".'),
    list: marked('Set it to a list of names like ["AGENTS.md"].'),
}
# A project's file may turn these off, and may set `sync.*`. All other settings are the user's alone.
_PROJECT_MAY_TURN_OFF = ("track", "author")


class Settings:
    """The settings in force for these stores, the user's first. `warn` hears of whatever is wrong in their files."""

    def __init__(self, *stores: Store | None, warn: Callable[[Problem], object] = lambda _: None) -> None:
        self._stores, self._warn = [store for store in stores if store], warn

    def get(self, name: str) -> Value:
        """Raises MematrixError if a file can't be read."""
        value = DEFAULTS[name]
        for store in self._stores:
            if not store.project_root or name.startswith("sync.") or (name in _PROJECT_MAY_TURN_OFF and value):
                values, problems = read_settings(store)
                value = values.get(name, value)
                for problem in problems:
                    self._warn(problem)
        return value

    def number(self, name: str) -> int:
        value = self.get(name)
        assert isinstance(value, int)
        return value

    def names(self, name: str) -> list[str]:
        value = self.get(name)
        assert isinstance(value, list)
        return value

    def is_on(self, name: str) -> bool:
        """Broken settings must not stop a recall, so they warn. Then the hooks are on, and all else is off."""
        try:
            return bool(self.get(name))
        except MematrixError as error:
            self._warn(error.problem)
            return name.startswith("hook.")

    def language(self) -> str:
        try:
            return str(self.get("language")) or system_language()
        except MematrixError as error:
            self._warn(error.problem)
            return system_language()


def _error(path: str, cause: str, remedy: str, line: int = 0) -> MematrixError:
    return MematrixError.of(Problem("settings", cause, remedy, path, line))


def read_settings(store: Store) -> tuple[dict[str, Value], list[Problem]]:
    """The settings that the file gives, and warnings about names that we don't know."""
    path = store.path("config.toml")
    if not os.path.lexists(path):
        return {}, []
    if not store.allows(path):
        return {}, [store.outside_error(path).problem]
    import tomllib

    try:
        text = decode(files.read(path)[0], "utf-8").readable  # TOML is UTF-8 by its specification
        tables = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except (tomllib.TOMLDecodeError, RecursionError, FileNotFoundError) as error:
        line = re.search(r"\(at line (\d+)", str(error))  # tomllib gives it only in its message
        cause = tr("it could not be read: {reason}.", reason=error)
        raise _error(path, cause, tr("Mend it or delete it."), int(line[1]) if line else 0) from None
    flat: dict[str, object] = {}
    for name, value in tables.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    known = tr("These are: {names}.", names=listed(DEFAULTS))
    unknown = (name for name in flat if name not in DEFAULTS)
    warnings = [Problem("settings", tr("'{name}' is not a setting.", name=name), known, path) for name in unknown]
    return {name: _checked(path, name, value) for name, value in flat.items() if name in DEFAULTS}, warnings


def _checked(path: str, name: str, value: object) -> Value:
    if "\ufffd" in str(value):
        cause = tr("'{name}' has a byte that is not valid UTF-8.", name=name)
        raise _error(path, cause, tr("Save the file as UTF-8."))
    sort = type(DEFAULTS[name])
    if type(value) is sort:
        if isinstance(value, bool) or (isinstance(value, int) and value > 0):
            return value
        if isinstance(value, str) and value in LANGUAGES:
            return value
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
    raise _error(path, tr("'{name}' has the wrong sort of value.", name=name), tr(_REMEDIES[sort]))
