"""How an imported line is known again: by the file that it came from, and by an id that its words give it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from mematrix.features.caller import Caller
from mematrix.language.text import short_path
from mematrix.model.record import spell_id
from mematrix.store.disk.layout import is_inside


def origin_of(caller: Caller, path: str, *, is_shared: bool) -> str:
    """What `Record.origin` says of a file. A repository is never told the path of a file outside it."""
    if not is_shared:
        named = short_path(path, None)
    elif is_inside(path, caller.here.root):
        named = os.path.relpath(os.path.realpath(path), caller.here.root)
    else:
        return ""
    return named.replace(os.sep, "/").encode(errors="replace").decode()


def store_mark(caller: Caller, *, is_shared: bool) -> str:
    """What keeps the ids of two projects' `CLAUDE.md` apart. Teammates who import it get the same."""
    if not (is_shared and caller.workspace):
        return ""
    return "".join(caller.workspace.project_ids()[:1])


def id_of(mark: str, origin: str, text: str, repeat: int = 1) -> str:
    """A forgotten memory leaves its id behind, and so its line stays forgotten."""
    digest = blake2b(f"{mark}\n{origin}\n{text}".encode(errors="replace"), digest_size=8).digest()
    if repeat > 1:
        digest = blake2b(b"%d" % repeat, key=digest, digest_size=8).digest()
    return spell_id(digest)


def line_ids(mark: str, origin: str, texts: Iterable[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for text in texts:
        seen[text] += 1
        yield id_of(mark, origin, text, seen[text])
