"""Which files a repository may have us write to. Its settings, links and `.synced` are not the user's word."""

import os

from mematrix.agents.registry import AGENTS, SYNC_FILES
from mematrix.features.blocks.context import name_of
from mematrix.i18n import tr
from mematrix.model.paths import matches_any
from mematrix.store.disk import git

_MARKDOWN = (".md", ".mdc", ".mdx", ".markdown")
# Beside the files of the agents that we connect, those that other agents are known to read.
_OTHER_AGENTS = """AGENT.md CONVENTIONS.md CRUSH.md WARP.md .rules .windsurfrules .clinerules .goosehints .roorules
    .junie/guidelines.md .github/instructions .claude/rules .cursor/rules .windsurf/rules .kiro/steering .roo/rules
    .trae/rules .continue/rules .amazonq/rules .augment/rules"""


def _is_for_agents(name: str) -> bool:
    """Whether a path from the project's root is that of a shared file of instructions."""
    known = [*SYNC_FILES, *_OTHER_AGENTS.split()]
    for agent in AGENTS.values():
        known += (*agent.rule_files, *(one for group in agent.project_context for one in group))
    last = name.rpartition("/")[2]
    is_text = last.lower().endswith(_MARKDOWN) or last in known
    is_personal = ".local." in last or ".override." in last
    return is_text and not is_personal and matches_any([f"**/{one}" for one in known], name)


def why_refused(path: str, root: str, *, has_block: bool) -> str:
    """Why a file that the user did not name must be left alone, or nothing."""
    real, real_root = os.path.realpath(path), os.path.realpath(root)
    name, real_name = name_of(path, root), name_of(real, real_root)
    is_markdown = real_name.lower().endswith(_MARKDOWN)
    if has_block and is_markdown:
        return ""  # someone gave it a block with --target
    if not _is_for_agents(name):
        return tr("it is not a file that agents read for instructions.")
    if name == real_name:
        return ""
    if not (is_markdown or _is_for_agents(real_name)) or os.path.basename(real).lower() == "readme.md":
        return tr("it links to {name}, which is not a file of instructions.", name=real_name)
    if real_name not in SYNC_FILES and git.run(root, "check-ignore", "--", real_name):
        return tr("it links to {name}, which git ignores.", name=real_name)
    return ""
