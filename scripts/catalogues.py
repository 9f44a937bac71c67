"""Brings the Chinese catalogues up to date with the source. Usage: python scripts/catalogues.py

It adds new messages to src/mematrix/locale/zh-Hans.po and drops those that are gone. Translate the empty ones there,
and run it again. It also compiles the two .mo files, converting to Traditional Chinese with Taiwan's terms.
"""

import ast
import io
import re
import sys
import tomllib
from datetime import UTC, datetime
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po
from opencc import OpenCC

from mematrix.cli.help import help_texts
from mematrix.cli.main import build
from mematrix.language.secrets import named_sorts

PACKAGE = Path(__file__).parent.parent / "src" / "mematrix"
FOLDER = PACKAGE / "locale"
SOURCE = FOLDER / "zh-Hans.po"
KEYWORDS = {"tr": (1,), "marked": (1,), "plural": (2, 3)}
# What `os_reason` is most likely to be given.
SYSTEM_ERRORS = (
    *("Permission denied", "Operation not permitted", "No such file or directory", "File exists", "Is a directory"),
    *("Not a directory", "No space left on device", "Disk quota exceeded", "Read-only file system", "File too large"),
    *("File name too long", "Input/output error", "Too many levels of symbolic links", "Too many open files"),
    *("Address already in use", "Device or resource busy"),
)


def interview_texts():
    for question in tomllib.loads((PACKAGE / "data" / "interview.toml").read_text("utf-8"))["question"]:
        yield from (question[name] for name in ("ask", "label", "explanation", "examples") if name in question)


def in_python(path):
    """Babel's own reader would miss a call inside an f-string."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Call) and (places := KEYWORDS.get(getattr(node.func, "id", ""))):
            texts = [node.args[place - 1] for place in places]
            if all(isinstance(text, ast.Constant) for text in texts):
                yield texts[0].value if len(texts) == 1 else tuple(text.value for text in texts)


def in_template(path):
    found = extract_from_file("jinja2.ext:babel_extract", path, KEYWORDS, options={"silent": "false"})
    return [message for _, message, _, _ in found]


def messages():
    """Each message, or pair of singular and plural, with the file that it comes from."""
    for pattern, read in (("*.py", in_python), ("*.html", in_template)):
        for path in sorted(PACKAGE.rglob(pattern), key=Path.as_posix):
            yield from ((message, path.relative_to(PACKAGE).as_posix()) for message in read(path))
    yield from ((text, "cli") for text in help_texts(build()))
    yield from ((text, "data/interview.toml") for text in interview_texts())
    yield from ((text, "data/secrets.txt") for text in named_sorts())
    yield from ((text, "i18n.py") for text in SYSTEM_ERRORS)


def empty(locale):
    # Fixed dates, so that the same source always gives the same bytes.
    day = datetime(2026, 1, 1, tzinfo=UTC)
    blank = dict.fromkeys(("version", "msgid_bugs_address", "last_translator", "language_team"), "-")
    comment = "# Model-written. glossary.md has the terms, and scripts/catalogues.py keeps this file current."
    return Catalog(locale, None, comment, "Mematrix", creation_date=day, revision_date=day, fuzzy=False, **blank)


def updated():
    """The source's messages, with the translations that there are."""
    known = read_po(io.BytesIO(SOURCE.read_bytes()))
    catalog = empty("zh_Hans")
    for message, place in messages():
        old = known.get(message)
        is_same = old and old.id == message and not old.fuzzy
        catalog.add(message, old.string if is_same else None, [(place, None)])
    return catalog


def traditional(catalog):
    converter = OpenCC("s2twp")
    lines = (FOLDER / "taiwan.txt").read_text("utf-8").splitlines()
    terms = dict(line.split(" ", 1) for line in lines if not line.startswith("#"))
    any_term = re.compile("|".join(sorted(terms, key=len, reverse=True)))

    def converted(text):
        return any_term.sub(lambda found: terms[found[0]], converter.convert(text))

    result = empty("zh_Hant")
    for message in filter(is_translated, catalog):
        result.add(
            message.id, (converted(translation(message)),) if message.pluralizable else converted(message.string)
        )
    return result


def translation(message):
    if message.pluralizable and message.string:
        return message.string[0]
    return message.string or ""


def is_translated(message):
    return bool(message.id and translation(message))


def written(write, catalog, **options):
    buffer = io.BytesIO()
    write(buffer, catalog, **options)
    return buffer.getvalue()


def files(catalog):
    return {
        SOURCE: written(write_po, catalog, width=0, include_lineno=False),
        FOLDER / "zh-Hans.mo": written(write_mo, catalog),
        FOLDER / "zh-Hant.mo": written(write_mo, traditional(catalog)),
    }


if __name__ == "__main__":
    catalog = updated()
    for path, content in files(catalog).items():
        path.write_bytes(content)
    if missing := [message for message in catalog if message.id and not is_translated(message)]:
        sys.exit(f"{len(missing)} messages in {SOURCE} have no translation yet.")
