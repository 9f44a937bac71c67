"""The docs' examples are run, and their names and links checked, so that they can't go stale."""

import json
import re
import runpy
import shlex
import tomllib
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path

import pytest

from mematrix import Memory
from mematrix.features.review.titles import CHECKS
from mematrix.model.place import Place
from mematrix.store.disk.settings import DEFAULTS
from mematrix.store.markdown.document import parse
from mematrix.store.markdown.entries import on_one_line

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / ".opencode/INSTALL.md"])
READMES = pytest.mark.parametrize(("page", "locale"), [("README.md", "C.UTF-8"), ("README.zh-CN.md", "zh_CN.UTF-8")])
FENCE = r"(?ms)^```(\w*)\n(.*?)^```$"


def read(page):
    return (ROOT / page).read_text("utf-8")


def examples(page, language):
    return [text for its_language, text in re.findall(FENCE, read(page)) if its_language == language]


def names_in(page):
    return set(re.findall(r"`([\w-]+)`", read(page)))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", re.sub(FENCE, "", read(page)))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_current():
    for path, page in runpy.run_path(str(ROOT / "scripts/reference.py"))["pages"]():
        assert read(path) == page, "Run scripts/reference.py"


@READMES
def test_the_first_screen_shows_real_output(page, locale, repo, mematrix):
    def hook(agent, **event):
        answer = mematrix("hook", agent, stdin=json.dumps({"session_id": "s", "cwd": str(repo), **event}))
        return json.loads(answer.stdout)["hookSpecificOutput"]

    def as_shown(output):
        """With the README's id and date in place of this run's."""
        return output.replace(saved["id"], "hvajw4m6").replace(saved["created"][:10], "2026-07-13")

    command, shown_reply = examples(page, "console")[0].split("\n", 1)
    shown_briefing, shown_refusal = examples(page, "text")

    reply = mematrix(*shlex.split(command)[2:], env={"LANG": locale}).stdout
    [saved] = mematrix.json("list")["memories"]
    briefing = hook("claude-code", hook_event_name="SessionStart")["additionalContext"]
    push = {"command": "git push --force origin main"}
    refusal = hook("codex", hook_event_name="PreToolUse", tool_name="Bash", tool_input=push)

    assert as_shown(reply).startswith(shown_reply.removesuffix("…\n")), f"{page} should show:\n{as_shown(reply)}"
    assert shown_briefing in as_shown(briefing)
    assert refusal["permissionDecision"] == "deny"
    assert as_shown(refusal["permissionDecisionReason"]).startswith(shown_refusal)


@READMES
def test_the_tour_works_as_written(page, locale, repo, home, mematrix):
    (home / ".codex").mkdir()
    *commands, (_, file) = (shlex.split(line, comments=True) for line in examples(page, "sh")[1].splitlines())

    # An empty PATH, so that `install` finds no agent but the one above.
    printed = [mematrix(*words[1:], env={"PATH": "", "LANG": locale}).stdout for words in commands]

    found, briefing = (output for words, output in zip(commands, printed, strict=True) if words[1] == "recall")
    assert "Postgres" in found.splitlines()[0]
    assert briefing.startswith("## Open handoff")
    assert "pnpm" in briefing
    assert "mematrix" in (home / ".codex/config.toml").read_text("utf-8")
    assert "Postgres" in (repo / file).read_text("utf-8")


def test_the_python_example_runs(mematrix):
    exec(examples("docs/reference/programs.md", "python")[0], {})
    assert mematrix.texts("list") == ["Chose Postgres over SQLite"]


@pytest.mark.parametrize("example", examples("docs/reference/format.md", "markdown"), ids=["signed", "archived"])
def test_the_format_examples_are_what_we_write(example):
    place = "archive/" if "event=" in example else "global/notes"
    records = parse(example, "example.md", Place(place), datetime.now(UTC)).records

    assert len(records) == len(example.splitlines())
    assert all(on_one_line(record) in example for record in records if record.text)


def test_every_setting_is_shown_with_its_default():
    shown = tomllib.loads(examples("docs/reference/format.md", "toml")[0])
    for table in [name for name, value in shown.items() if isinstance(value, dict)]:
        shown |= {f"{table}.{name}": value for name, value in shown.pop(table).items()}

    # The default language is the system's, which has no spelling in the file.
    assert shown | {"language": ""} == DEFAULTS


def test_the_keys_of_an_export_and_the_checks_of_review_are_named(mematrix):
    mematrix("remember", "I prefer pnpm")
    exported = json.loads(mematrix("export").stdout)

    assert {*exported, *(field.name for field in fields(Memory) if field.repr)} <= names_in(
        "docs/reference/programs.md"
    )
    assert set(CHECKS) <= names_in("docs/reference/rules.md")


def test_the_architecture_names_only_files_that_exist():
    package = ROOT / "src/mematrix"
    tree = re.findall(r"\w+/|\w+\.py", examples("docs/architecture.md", "text")[0].split("\n", 1)[1])
    paths = re.findall(r"`((?:\w+/)+[\w.-]*)`", read("docs/architecture.md"))

    assert [name for name in tree if not any(package.rglob(name))] == []
    assert [path for path in paths if not (package / path).exists() and not (ROOT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", re.sub(FENCE, "", read(page)))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    folders = (ROOT / name for name in ("src", "scripts", "benchmarks", "skills"))
    files = (path for folder in folders for path in folder.rglob("*") if path.suffix in (".py", ".sh", ".md", ".txt"))
    # A quoted path is an example of a project's file.
    named = {page for path in files for page in re.findall(r"(?<= )docs/[\w/-]+\.md", read(path))}

    assert named
    assert [page for page in named if not (ROOT / page).exists()] == []
