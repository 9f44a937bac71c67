"""The globs that say which of a project's files a memory applies to."""

import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from mematrix.model.record import Record

_MOST_CHOICES = 256


def _folded(path: str) -> str:
    """One spelling for all that name the same file: an accent has two, and macOS and Windows ignore case."""
    path = unicodedata.normalize("NFC", path)
    return path.casefold() if sys.platform in ("darwin", "win32") else path


def split_globs(text: str) -> list[str]:
    """A list that is separated by commas, other than those inside braces."""
    return [glob for part in re.findall(r"(?:\{[^{}]*\}|[^,，])+", text) if (glob := part.strip())]


@lru_cache(maxsize=1024)
def _choices(glob: str) -> list[list[str]]:
    """The glob's parts between slashes, once for each way to read its braces."""
    globs = [glob]
    done: list[list[str]] = []
    while globs and len(done) + len(globs) < _MOST_CHOICES:
        one = globs.pop()
        if braces := re.search(r"\{([^{}]*)\}", one):
            globs += (one[: braces.start()] + choice + one[braces.end() :] for choice in braces[1].split(","))
        else:
            # As in .gitignore, a bare name is found in any folder, and a folder stands for all that is in it.
            anywhere = [] if "/" in one.rstrip("/") else ["**"]
            done.append([*anywhere, *(part for part in one.split("/") if part not in ("", "."))])
    return done


def _matches(parts: list[str], names: list[str]) -> bool:
    from fnmatch import fnmatchcase

    reached = {0}  # how many of the names the parts so far can account for
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # A name such as [id] is matched as it is too, since web frameworks name folders so.
            reached = {
                at + 1 for at in reached if at < len(names) and (names[at] == part or fnmatchcase(names[at], part))
            }
        if not reached:
            return False
    return True


def matches_any(globs: Iterable[str], path: str) -> bool:
    """`path` is from the project's root, with forward slashes. A glob that starts with ! takes files out again."""
    names, globs = _folded(path).split("/"), list(map(_folded, globs))
    found = [glob.startswith("!") for glob in globs if any(_matches(one, names) for one in _choices(glob.lstrip("!")))]
    return not any(found) and (bool(found) or (bool(globs) and all(glob.startswith("!") for glob in globs)))


def applies_to(record: Record, path: str) -> bool:
    """Whether the memory is tied to this file, by --file or --path."""
    names = (_folded(tie.rpartition("@")[0] or tie) for tie in record.files)
    return _folded(path) in names or matches_any(record.paths, path)
