"""Messages in the user's language.

Everything is English until `speak` is called, and only the command line calls it. So the hooks, the MCP server and
programs that use the library never load a catalogue. Text that goes into a file, or to an agent, is not passed to `tr`.
"""

from __future__ import annotations

import os
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from gettext import GNUTranslations

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh-Hans", "zh-Hant")
CATALOGUE_FOLDER = os.path.join(os.path.dirname(__file__), "locale")
_TRADITIONAL = ("hant", "traditional", "_tw", "_hk", "_mo")

_of_process = ENGLISH
_of_block: ContextVar[str] = ContextVar("language", default="")


def speak(language: str) -> None:
    """Set the language of the whole process, its threads included."""
    global _of_process
    _of_process = language


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Use another language for a while: English, say, for a message that will be stored."""
    token = _of_block.set(language)
    try:
        yield
    finally:
        _of_block.reset(token)


def spoken() -> str:
    return _of_block.get() or _of_process


def language_of(locale_name: str) -> str:
    """Which of our languages suits a name such as `zh_TW.UTF-8`, or Windows's `Chinese (Simplified)_China`."""
    name = locale_name.lower().replace("-", "_")
    if not name.startswith(("zh", "chinese")):
        return ENGLISH
    if "hans" not in name and any(sign in name for sign in _TRADITIONAL):
        return "zh-Hant"
    return "zh-Hans"


def system_language() -> str:
    for variable in ("LC_ALL", "LC_MESSAGES", "LANG"):
        if name := os.environ.get(variable):
            return language_of(name)
    import locale

    return language_of(locale.setlocale(locale.LC_CTYPE))


@cache
def _catalogue(language: str) -> GNUTranslations:
    from gettext import GNUTranslations

    with open(os.path.join(CATALOGUE_FOLDER, f"{language}.mo"), "rb") as file:
        return GNUTranslations(file)


def tr(message: str, /, **values: object) -> str:
    """A whole sentence or label, translated and filled in: `tr("Saved to {place}:", place=name)`."""
    if message and spoken() != ENGLISH:
        message = _catalogue(spoken()).gettext(message)
    return message.format(**values) if values else message


def plural(number: int, one: str, many: str, /, **values: object) -> str:
    """As `tr`, for a sentence that counts: `plural(total, "Moved {n} memory.", "Moved {n} memories.")`."""
    message = one if number == 1 else many
    if spoken() != ENGLISH:
        message = _catalogue(spoken()).ngettext(one, many, number)
    return message.format(n=f"{number:,}", **values)


def marked(message: str) -> str:
    """Put a constant in the catalogue. It is translated where it is shown, by `tr`."""
    return message


def listed(items: Iterable[str]) -> str:
    return (", " if spoken() == ENGLISH else "、").join(items)


def sentences(*parts: str | None) -> str:
    """Whole sentences in a row. Chinese puts no space after its own full stop."""
    text = ""
    for part in filter(None, parts):
        if text and not (spoken() != ENGLISH and text.endswith(("。", "？", "！"))):
            text += " "
        text += part
    return text


def os_reason(error: OSError) -> str:
    """The system's own words for an error. The catalogue has the common ones."""
    return tr(error.strerror or str(error))
