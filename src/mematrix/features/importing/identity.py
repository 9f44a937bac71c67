"""How an imported line is known again: by the file that it came from, and by an id that its words give it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from mematrix.features.caller import Caller
from mematrix.language.text import short_path
from mematrix.model.record import Record, spell_id
from mematrix.store.disk.layout import is_inside


def origin_of(caller: Caller, path: str, *, is_shared: bool) -> str:
    """What `Record.origin` says of a file. A repository is never told the path of a file outside it."""
    if is_shared and not is_inside(path, caller.here.root):
        return ""
    named = os.path.relpath(os.path.realpath(path), caller.here.root) if is_shared else short_path(path, None)
    return named.replace(os.sep, "/").encode(errors="replace").decode()


def source_of(caller: Caller, record: Record) -> str | None:
    """The file that a memory's origin names. A project's memory can only name one of the project's files."""
    if not record.origin.isprintable():
        return None
    if record.is_shared:
        path = os.path.join(caller.here.root, record.origin)
        return os.path.normpath(path) if record.origin and is_inside(path, caller.here.root) else None
    return os.path.normpath(path) if os.path.isabs(path := os.path.expanduser(record.origin)) else None


def store_mark(caller: Caller, *, is_shared: bool) -> str:
    """What keeps the ids of two projects' `CLAUDE.md` apart. Teammates who import it get the same."""
    return "".join(caller.workspace.project_ids()[:1]) if is_shared and caller.workspace else ""


def line_ids(mark: str, origin: str, texts: Iterable[str]) -> Iterator[str]:
    """An id for each text of a file. A forgotten memory leaves its id behind, so the line stays forgotten."""
    seen: Counter[bytes] = Counter()
    for text in texts:
        digest = blake2b(f"{mark}\n{origin}\n{text}".encode(errors="replace"), digest_size=8).digest()
        seen[digest] += 1
        yield spell_id(
            digest if seen[digest] == 1 else blake2b(b"%d" % seen[digest], key=digest, digest_size=8).digest()
        )
