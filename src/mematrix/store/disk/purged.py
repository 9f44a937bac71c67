"""What this machine knows of purges: which it has carried out, and how to recognise the words without having them."""

import os
import re
from collections.abc import Iterable

from mematrix.store.disk import files
from mematrix.store.disk.folders import state_folder

DISTINCTIVE = 12  # bytes. A shorter text may turn up elsewhere by chance.
_GONE = "[purged]"


def _lines(name: str) -> set[str]:
    return set(files.contents(os.path.join(state_folder(), name)).decode(errors="replace").splitlines()) - {""}


def _add(name: str, lines: Iterable[str]) -> None:
    """Appends, so that two commands at once lose no line. A torn line spoils only itself."""
    files.make_folder(state_folder())
    with open(os.open(os.path.join(state_folder(), name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
        file.write("".join(f"\n{line}" for line in set(lines) - _lines(name)).encode())


def cleared_ids() -> set[str]:
    return _lines("purged-ids")


def _digest(words: str) -> str:
    from hashlib import blake2b

    return blake2b(words.lower().encode(), digest_size=8).hexdigest()


def note(ids: Iterable[str], texts: Iterable[str]) -> None:
    """Of each line of these texts, only its digest, its length and its first two characters are written down."""
    lines = (line.strip().rstrip(".。") for text in texts for line in text.splitlines())
    _add("purged-words", (f"{_digest(one)} {len(one)} {one[:2]}" for one in lines if len(one.encode()) >= DISTINCTIVE))
    _add("purged-ids", ids)


def without_purged(text: str) -> str:
    """For text from files that a purge can't change, such as an agent's transcripts."""
    for mark in _lines("purged-words"):
        if not (parts := re.fullmatch(r"(\w+) (\d+) (.+)", mark)):
            continue
        starts = (found.start() for found in re.finditer(f"(?i)(?={re.escape(parts[3])})", text))
        for words in {text[start : start + int(parts[2])] for start in starts}:
            if _digest(words) == parts[1]:
                text = text.replace(words, _GONE)
    return text
