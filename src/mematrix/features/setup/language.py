"""The language of the interview, which `setup` saves as that of every command."""

import re

from mematrix.errors import UsageError
from mematrix.features.caller import Caller
from mematrix.i18n import ENGLISH, LANGUAGES, language_of, listed, tr
from mematrix.store.disk import files
from mematrix.store.disk.encoding import decode
from mematrix.store.disk.settings import Settings


def chosen_language(caller: Caller, given: str | None) -> str:
    """One of LANGUAGES. A plain `zh` keeps the script that the user already has."""
    usual = Settings(caller.store, warn=caller.warn).language()
    name = (given or "").strip().lower()
    if not name or (name == "zh" and usual != ENGLISH):
        return usual
    if not re.match(r"(en|zh)($|[-_])", name):
        remedy = tr("Choose one of: {names}.", names=listed(LANGUAGES))
        raise UsageError(tr("Mematrix does not speak '{name}'.", name=given), remedy=remedy, code="unknown-language")
    return language_of(name)


def save_language(caller: Caller, language: str) -> None:
    """Set `language` in the user's config.toml, and keep all else that the file has."""
    if Settings(caller.store).get("language") == language:
        return
    import tomlkit  # slow to import, and `setup --status` writes nothing

    path = caller.store.path("config.toml")
    decoded = decode(files.contents(path), "utf-8")
    settings = tomlkit.parse(decoded.text)
    settings["language"] = language
    files.replace(path, decoded.encode(tomlkit.dumps(settings)))
