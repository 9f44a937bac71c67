"""Where memory already lies on this machine."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mematrix.agents.claude_code import MEMORY_SETTING
from mematrix.agents.registry import AGENTS, user_home
from mematrix.features.importing.formats.names import CONTEXT_FILES, RULE_FILES, RULE_FOLDERS
from mematrix.features.importing.formats.sources import NOT_NOTES
from mematrix.store.disk import files, git

PROJECT_STORES = (".serena/memories", "memory-bank", ".agent-memory/memory.json", "memory.jsonl")
_IN_PROJECT = (
    *CONTEXT_FILES, ".claude/CLAUDE.md", *RULE_FILES, *RULE_FOLDERS, ".github/copilot-instructions.md", *PROJECT_STORES
)  # fmt: skip
_DECISION_FOLDERS = ("adr", "adrs", "decisions", "decision-records", "architecture-decisions")
_IN_HOME = (
    "basic-memory", ".codeium/windsurf/memories/global_rules.md", ".kiro/steering",
    ".openclaw/workspace/USER.md", ".openclaw/workspace/MEMORY.md", ".openclaw/workspace/memory",
)  # fmt: skip
_OTHERS_CODE = (*NOT_NOTES, "vendor", "third_party")
_MOST_FOLDERS = 5000


def discover(root: str, environ: Mapping[str, str], *, is_project: bool) -> list[str]:
    """The project's files and folders, then the user's. A file that has two names is given once."""
    paths = [Path(root, name) for name in _IN_PROJECT]
    if is_project:
        paths += (Path(root, name) for name in sorted(set(_nested(root))))
    for agent in AGENTS.values():
        paths += filter(None, [agent.user_context_file(environ)])
        paths += (path for pattern in agent.native_memory for path in sorted(agent.folder(environ).glob(pattern)))
    paths += (*moved_memory(root, environ, is_local=False), *moved_memory(root, environ, is_local=True))
    found: dict[str, str] = {}
    for path in filter(os.path.exists, (*paths, *(user_home(environ) / name for name in _IN_HOME))):
        found.setdefault(os.path.realpath(path), str(path))
    return list(found.values())


def _nested(root: str) -> Iterator[str]:
    """Context files, folders of rules and folders of decision records, anywhere in the project."""
    for name in _project_files(root):
        folder, _, file = name.rpartition("/")
        folders = folder.split("/")
        if any(one in _OTHERS_CODE for one in folders) or name.startswith(".mematrix/"):
            continue
        if rules := next((one for one in RULE_FOLDERS if f"/{one}/" in f"/{name}"), ""):
            yield name[: f"/{name}".index(f"/{rules}/")] + rules
        elif file in CONTEXT_FILES:
            yield name
        elif folders[-1].lower() in _DECISION_FOLDERS and file.endswith(".md"):
            yield folder


def _project_files(root: str) -> Iterator[str]:
    """Paths from the root. Git knows which files are build output; without it, only so many folders are searched."""
    patterns = ("*.md", "*.mdc")
    listed = git.run(root, "ls-files", "--cached", "--others", "--exclude-standard", "-z", "--", *patterns)
    if listed is not None:
        yield from filter(None, listed.split("\0"))
        return
    tools = {name.partition("/")[0] for name in RULE_FOLDERS}
    for parent, folders, names in islice(os.walk(root), _MOST_FOLDERS):
        folders[:] = [one for one in folders if one in tools or not (one[0] == "." or one in _OTHERS_CODE)]
        yield from (Path(parent, name).relative_to(root).as_posix() for name in names)


def read_setting(path: Path, name: str) -> object:
    """A top-level value of another program's JSON file, or None."""
    with suppress(ValueError, RecursionError, AttributeError):
        return json.loads(files.contents(path)).get(name)
    return None


def moved_memory(root: str, environ: Mapping[str, str], *, is_local: bool) -> list[Path]:
    """Where the user's settings, or their own for this project, tell Claude Code to keep its memory, if they do.

    Settings that came with the repository are not followed, since they could point at any folder.
    """
    local = ".claude/settings.local.json"
    path = Path(root, local) if is_local else AGENTS["claude-code"].folder(environ) / "settings.json"
    named = read_setting(path, MEMORY_SETTING)
    if not isinstance(named, str) or not named.isprintable() or (is_local and git.run(root, "ls-files", "--", local)):
        return []
    folder = Path(os.path.expanduser(named))
    return [folder] if folder.is_absolute() else []


def agent_folders(root: str, environ: Mapping[str, str]) -> dict[str, str]:
    """The folders in which agents keep the user's settings and memory, each with its agent's name."""
    folders = {str(agent.folder(environ)): agent.name for agent in AGENTS.values()}
    for is_local in (False, True):
        folders |= dict.fromkeys(map(str, moved_memory(root, environ, is_local=is_local)), "claude-code")
    return folders | {os.path.realpath(folder): name for folder, name in folders.items()}
