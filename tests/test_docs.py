"""The docs' examples are run, so that they can't go stale."""

import json
import re
import runpy
import shlex
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mematrix.model.place import Place
from mematrix.store.markdown.document import parse
from mematrix.store.markdown.entries import on_one_line, on_several_lines

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), ROOT / "CLAUDE.md", *ROOT.glob("docs/*.md")]


def examples(page, language):
    return [
        found[2] for found in re.finditer(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", (ROOT / page).read_text("utf-8"))
    ]


def test_the_command_reference_is_current():
    page = runpy.run_path(str(ROOT / "scripts/command_reference.py"))["page"]()
    assert (ROOT / "docs/commands.md").read_text("utf-8") == page, "Run scripts/command_reference.py"


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_the_tour_works_as_written(page, repo, home, mematrix):
    (home / ".codex").mkdir()
    printed = []
    for line in examples(page, "sh")[2].splitlines():
        program, *args = shlex.split(line, comments=True)
        # An empty PATH, so that `install` finds no agent but the one above.
        printed.append(
            mematrix(*args, env={"PATH": ""}).stdout if program == "mematrix" else Path(*args).read_text("utf-8")
        )

    assert len(printed) == 10
    assert "Postgres" in printed[4].splitlines()[0]
    assert printed[6].startswith("## Open handoff")
    assert "pnpm" in printed[6]
    assert "Postgres" in (repo / "AGENTS.md").read_text("utf-8")
    assert "pnpm" not in (repo / "AGENTS.md").read_text("utf-8")
    assert "mematrix" in (home / ".codex/config.toml").read_text("utf-8")
    assert "Postgres" in printed[9]


@pytest.mark.parametrize("page", ["README.md", "README.zh-CN.md"])
def test_the_first_screen_shows_what_a_stopped_agent_really_reads(page, repo, mematrix):
    saved = mematrix.json(*shlex.split(examples(page, "sh")[0])[1:])["memory"]
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force origin main"}}
    event = json.dumps({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(repo), **call})

    answer = json.loads(mematrix("hook", "codex", stdin=event).stdout)["hookSpecificOutput"]

    assert answer["permissionDecisionReason"].startswith(examples(page, "text")[0].replace("hvajw4m6", saved["id"]))


def test_the_python_example_runs(mematrix):
    exec(examples("docs/library.md", "python")[0], {})
    assert mematrix.texts("list") == ["Chose Postgres over SQLite"]


@pytest.mark.parametrize("example", examples("docs/format.md", "markdown"))
def test_the_format_examples_are_what_we_write(example):
    place = "archive/" if "event=" in example else "global/notes"
    records = parse(example, "example.md", Place(place), datetime.now(UTC)).records

    assert len(records) == len(re.findall(r"(?m)^- ", example))
    for record in (record for record in records if record.signed and record.text):
        assert on_one_line(record) in example or on_several_lines(record) in example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
