"""Which context files have a block. The hook and every write load this."""

import os
import re
from collections.abc import Mapping, Sequence

from mematrix.agents.registry import AGENTS, SYNC_FILES, Agent
from mematrix.errors import MematrixError
from mematrix.language.text import short_path
from mematrix.project.finding import Project
from mematrix.store.disk import files, git
from mematrix.store.disk.folders import state_folder
from mematrix.store.disk.layout import FOLDER_NAME, Store, is_inside
from mematrix.store.disk.settings import Settings
from mematrix.store.markdown.markers import outside_fences, seems_marked

# In a workspace: the files that `--target` gave a block, where nothing else would lead to them.
ROSTER = ".synced"
_SOURCE = "global-blocks"  # in the state folder


def has_marker(path: str) -> bool:
    return seems_marked(files.contents(path))


def below(root: str, name: str) -> str:
    return os.path.normpath(os.path.join(root, name.replace("\\", "/").replace("\0", "?")))


def name_of(path: str, root: str | None) -> str:
    """A file's name from the project's root, or with no root, from the home folder."""
    if not root:
        return short_path(path, None)
    return os.path.relpath(path, root).replace(os.sep, "/")


def roster(workspace: Store) -> list[str]:
    path = workspace.path(ROSTER)
    if not (os.path.lexists(path) and workspace.allows(path)):
        return []
    return [name for name in os.fsdecode(files.contents(path)).splitlines() if name]


def known_places(root: str, workspace: Store) -> list[str]:
    """The files in which a block is looked for unasked, whether they exist or not."""
    try:
        targets = Settings(workspace).names("sync.targets")
    except MematrixError:
        targets = []  # whoever goes on to use the settings reports it
    paths = [below(root, name) for name in (*SYNC_FILES, *targets)]
    for name in (name for agent in AGENTS.values() for name in agent.rule_files):
        folder, suffix = os.path.split(below(root, name.replace("*", "")))
        if "*" not in name:
            paths.append(below(root, name))
        elif (found := files.names_in(folder)) and is_inside(folder, root):
            paths += (os.path.join(folder, one) for one in sorted(found) if one.endswith(suffix))
    return paths


def marked_files(root: str, workspace: Store) -> list[str]:
    """The project's files that seem to have a block."""
    paths = dict.fromkeys((*known_places(root, workspace), *(below(root, name) for name in roster(workspace))))
    return [path for path in paths if is_marked(path, root)]


def is_marked(path: str, root: str) -> bool:
    return os.path.exists(path) and is_inside(path, root) and has_marker(path)


def roots(project: Project) -> list[str]:
    """The folders whose blocks show the project's workspace: a linked worktree may be using the main one's."""
    if not project.workspace:
        return []
    return list(dict.fromkeys((project.root, project.workspace.project_root or project.root)))


def user_files(environ: Mapping[str, str]) -> dict[str, Agent]:
    """Each agent's user-level context file, whether it exists or not."""
    return {str(path): agent for agent in AGENTS.values() if (path := agent.user_context_file(environ))}


def note_source(store: Store) -> None:
    """Note which store the user-level blocks show, so that a write to any other leaves them alone."""
    files.replace(os.path.join(state_folder(), _SOURCE), os.fsencode(store.folder))


def _consent(path: str) -> str:
    return os.path.join(state_folder(), f"{_SOURCE}-{files.name_for(os.path.realpath(path))}")


def allow_in_git(path: str) -> None:
    files.replace(_consent(path), b"`sync --global --force` allowed personal memory in a file that git may commit.\n")


def unasked_repository(path: str) -> str:
    """The repository that a user-level file is in, unless the user has allowed that. Dotfiles may well be public."""
    real = os.path.realpath(path)
    repository = git.enclosing(os.path.dirname(real))
    if not repository or os.path.exists(_consent(path)) or git.run(repository.root, "check-ignore", "--", real):
        return ""
    return repository.root


def has_user_blocks(store: Store) -> bool:
    source = os.fsdecode(files.contents(os.path.join(state_folder(), _SOURCE))) or os.path.expanduser(
        f"~/{FOLDER_NAME}"
    )
    return os.path.realpath(source) == os.path.realpath(store.folder) and any(map(has_marker, user_files(os.environ)))


def imports(path: str, lines: Sequence[str]) -> list[str]:
    """The files that these lines of a context file pull in with `@path`."""
    if not any("@" in line for line in lines):
        return []
    prose = "".join(line for line in outside_fences(lines) if not line.startswith(("    ", "\t")))
    words = re.sub(r"(?s)<!--.*?(?:-->|$)|`[^`\n]*`", " ", prose).split()
    return [below(os.path.dirname(path), word[1:]) for word in words if word[0] == "@" and word[1:]]
