"""Rewrites the tables of agents in docs/agents.md from the agents' modules. A test fails when they are stale."""

import re
from pathlib import Path

from mematrix.agents.registry import AGENTS

PAGE = Path(__file__).resolve().parents[1] / "docs/agents.md"
MOMENTS = ("prompt", "file", "command", "failure", "subagent")


def code(*names):
    return ", ".join(f"`{name}`" for name in names)


def files(agent):
    # The page gives the folders of Linux and macOS.
    folder = agent.default_folder.replace("AppData/Local/", ".")
    variables = (variable for variable, _ in agent.folder_variables)
    return code(agent.name), code(f"~/{folder}"), code(*variables), code(*agent.server_files), code(agent.hook_file)


def hooks(agent):
    briefing = "with the first prompt" if agent.briefs_at_prompt else "at the start"
    return agent.title, briefing, *("yes" if moment in agent.hook_events else "no" for moment in MOMENTS)


TABLES = {("AGENT", "folder", "moved by", "server", "hooks"): files, ("agent", "briefing", *MOMENTS): hooks}


def row(cells):
    return f"| {' | '.join(cells)} |\n".replace("|  |", "| |")


def page():
    text = PAGE.read_text(encoding="utf-8")
    for heading, cells_of in TABLES.items():
        old = re.search(rf"{re.escape(row(heading))}(\|.*\n)*", text)[0]
        rows = (row(cells_of(agent)) for agent in AGENTS.values())
        text = text.replace(old, f"{row(heading)}{'|---' * len(heading)}|\n{''.join(rows)}")
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
