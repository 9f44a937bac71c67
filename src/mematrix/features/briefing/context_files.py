"""What really reaches an agent: the context files that it reads, and what they say.

The hook leaves out what arrives another way. A memory given twice costs a line, and one given never is lost, so in
doubt a file counts as unread.
"""

import os
from collections.abc import Mapping

from mematrix.agents.registry import Agent
from mematrix.features.blocks.block_reading import meaning_of, read_body
from mematrix.features.blocks.checksums import wording
from mematrix.features.blocks.context import below, imports, name_of
from mematrix.features.blocks.said import AlreadySaid
from mematrix.features.briefing.places import upward
from mematrix.model.record import Record
from mematrix.render.outline import subheadings
from mematrix.store.disk.files import contents
from mematrix.store.disk.layout import is_inside
from mematrix.store.markdown.markers import MarkerError, find_block, lines_of

_IMPORT_DEPTH = 4


class ContextFiles:
    """The context files that an agent started in `cwd` gets. `root` is the project's, if it has a workspace."""

    def __init__(self, agent: Agent, root: str | None, cwd: str, environ: Mapping[str, str]) -> None:
        folder = str(agent.folder(environ))
        chosen = _chosen_names(agent, [folder])
        # An agent may or may not heed a project's settings, so they can only take files away.
        narrowed = _chosen_names(agent, [os.path.join(place, agent.default_folder) for place in (root, cwd) if place])
        self._personal, self._shared = _Text(), _Text()
        if agent.may_skip_context(root, environ):
            return
        for name in [agent.user_context_read(environ)] if chosen is None else chosen:
            if name and (narrowed is None or name in narrowed):
                self._personal.read(below(folder, name), None, None, 0)
        # From a subfolder, most agents look upward only inside a repository, and only as far as its top.
        top = next((place for place in upward(cwd) if os.path.exists(os.path.join(place, ".git"))), None)
        if not root or root not in (cwd, top):
            return
        if chosen is None:
            chosen = _project_files(agent, root)
        for name in chosen:
            if narrowed is None or name in narrowed:
                # Started in a subfolder, Claude Code passes over the imports of the files above it.
                depth = _IMPORT_DEPTH if name in agent.imports_in and cwd == root else 0
                self._shared.read(below(root, name), root, agent.context_limit, depth)

    def holds(self, record: Record) -> bool:
        """Whether the files say this. A repository's file never stands in for a personal memory."""
        if record.is_timeline or record.project:
            return False
        if record.is_shared:
            return self._shared.says(record)
        return self._personal.says(record)


class _Text:
    """What some context files say: the entries of their blocks, and their own words around those."""

    def __init__(self) -> None:
        self._entries: set[str] = set()
        self._own_words: dict[str, AlreadySaid] = {}

    def read(self, path: str, root: str | None, limit: int | None, depth: int) -> None:
        """Take in a file as far as the agent reads it, and the files that it imports."""
        if path in self._own_words or not os.path.exists(path) or (root and not is_inside(path, root)):
            return
        data = contents(path)
        # What is not UTF-8 reaches an agent garbled, and so matches nothing here.
        lines = lines_of(data.decode("utf-8", errors="replace").removeprefix("\ufeff"))
        try:
            start, end = find_block(lines) or (0, 0)
            if limit and len(data) > limit:
                lines = lines[: len(lines_of(data[:limit].decode(errors="replace"))) - 1]
            self._entries.update(read_body(lines[start + 1 : end]).meanings)
        except MarkerError:
            return
        outside = lines[:start] + lines[end:]
        self._own_words[path] = AlreadySaid(outside, name_of(path, root))
        if end or not depth:
            return
        for imported in sorted(set(imports(path, outside))):
            self.read(imported, root, None, depth - 1)

    def says(self, record: Record) -> bool:
        is_in_block = bool(self._entries) and meaning_of(subheadings(record), wording(record)) in self._entries
        return is_in_block or any(said(record) for said in self._own_words.values())


def _chosen_names(agent: Agent, folders: list[str]) -> list[str] | None:
    """The names of context files that an agent's settings give it in place of the usual ones, if they do."""
    names = None
    for data in (contents(os.path.join(folder, name)) for folder in folders for name in agent.context_settings):
        if agent.context_setting.lower().encode() not in data.lower():
            continue
        from mematrix.features.install.jsonc import JsonText

        try:
            chosen = JsonText(data.decode(), trailing_commas=True).get(("context", "fileName"))
        except ValueError:
            chosen = None
        # Any other such setting, or one that we can't read, may hide every file.
        if not isinstance(chosen, list):
            chosen = [chosen]
        names = [name for name in chosen if isinstance(name, str)]
    return names


def _project_files(agent: Agent, root: str) -> list[str]:
    """The names of the usual context files at a project's root that an agent is sure to read."""
    names = [name for group in agent.project_context for name in group if os.path.exists(below(root, name))]
    return [name for name in agent.reads(names) if name not in agent.unsure_context]
