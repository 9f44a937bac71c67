"""How an imported line is known again: by the file that it came from, and by an id that its words give it."""

import os
from hashlib import blake2b

from mematrix.features.caller import Caller
from mematrix.language.text import short_path
from mematrix.model.record import spell_id
from mematrix.store.disk.layout import is_inside


class Origin:
    """A file as each store knows it. `names` has what `Record.origin` says, by whether the memory is shared."""

    def __init__(self, caller: Caller, path: str) -> None:
        self.names = {False: _spelled(short_path(path, None)), True: ""}
        if is_inside(path, caller.here.root):  # a repository is never told the path of a file outside it
            self.names[True] = _spelled(os.path.relpath(os.path.realpath(path), caller.here.root))
        # This keeps the ids of two projects' `CLAUDE.md` apart. Teammates who import it get the same.
        self._project_id = "".join(caller.workspace.project_ids()[:1]) if caller.workspace else ""

    def id_of(self, is_shared: bool, text: str, repeat: int = 1) -> str:
        """A forgotten memory leaves its id behind, and so its line stays forgotten."""
        mark, name = self._project_id if is_shared else "", self.names[is_shared] or self.names[False]
        digest = blake2b(f"{mark}\n{name}\n{text}".encode(errors="replace"), digest_size=8).digest()
        if repeat > 1:
            digest = blake2b(b"%d" % repeat, key=digest, digest_size=8).digest()
        return spell_id(digest)


def _spelled(path: str) -> str:
    return path.replace(os.sep, "/").encode(errors="replace").decode()
