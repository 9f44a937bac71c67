import inspect
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from mematrix import Mematrix, __version__
from mematrix.cli.main import COMMANDS, build
from mematrix.features.memories.correct import Changes
from mematrix.features.memories.drafting import Options
from mematrix.mcp.catalog import TOOLS


def test_the_version_and_the_grouped_help(mematrix):
    assert mematrix("--version").stdout == f"mematrix {__version__}\n"
    overview = mematrix("--help").stdout
    assert all(name in overview and panel in overview for name, (panel, _) in COMMANDS.items())


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example(name):
    assert "Example: `" in build().commands[name].help


def test_an_option_of_remember_is_in_every_interface():
    options = {field.name for field in fields(Options)} - {"shared"}

    assert options <= set(inspect.signature(Mematrix.remember).parameters)
    assert options <= {parameter.name for parameter in build("remember").commands["remember"].params}
    assert options - {"allow_secret"} <= set(TOOLS["remember"]["inputSchema"]["properties"])


def test_an_option_of_edit_is_in_the_library_and_the_command():
    options = {field.name for field in fields(Changes)}

    assert options <= set(inspect.signature(Mematrix.edit).parameters)
    assert options - {"if_text", "if_as"} <= {parameter.name for parameter in build("edit").commands["edit"].params}


def test_the_shell_completes_commands():
    env = {**os.environ, "_MEMATRIX_COMPLETE": "complete_bash", "COMP_WORDS": "mematrix re", "COMP_CWORD": "1"}
    done = subprocess.run([sys.executable, "-m", "mematrix"], env=env, capture_output=True, text=True)
    assert done.stdout.split() == ["remember", "recall", "review", "refresh", "restore", "remote"]


@pytest.mark.parametrize("args", [["frobnicate"], ["recall", "--bogus"], ["show"], ["-C", "nowhere", "recall"]])
def test_wrong_usage_exits_2_and_prints_to_stderr(mematrix, args):
    done = mematrix(*args, code=2)
    assert (done.stdout, bool(done.stderr)) == ("", True)


def test_a_whole_life_through_the_command_line(project, mematrix):
    first = mematrix.json("remember", "Chose", "REST", "--kind", "decision", "--tag", "api")["memory"]["id"]
    second = mematrix.json("remember", "Chose JSON", "--kind", "decision", "--source", "codex")["memory"]["id"]

    assert "Edited in project/architecture" in mematrix("edit", first[:6], "--reason", "simple", "--tag", "").stdout
    assert "Chose REST; Chose JSON — Why: simple" in mematrix("merge", first, second).stdout
    assert "Still true" in mematrix("refresh", first).stdout
    shown = mematrix("show", first).stdout
    assert re.search(r"file: +\S+architecture.md:3\n", shown)
    assert f"{second} merged (user): Chose JSON" in shown
    assert f"mematrix restore {first}" in mematrix("forget", first).stdout
    assert re.search(rf"{first} .* forgotten .*\(30d left\)", mematrix("list", "--archived").stdout)
    assert "Restored to project/architecture" in mematrix("restore", first).stdout
    assert re.search(r"decision +1 +█", mematrix("stats").stdout)
    assert mematrix.json("stats")["archived"] == 1


def test_edit_opens_the_editor(mematrix, tmp_path):
    saved = mematrix.json("remember", "I prefer tabs")["memory"]
    editor = tmp_path / "editor.py"
    editor.write_text("import sys, pathlib; p = pathlib.Path(sys.argv[1]); p.write_text(p.read_text().upper())")

    assert "no editor" in mematrix("edit", saved["id"], code=2).stderr
    mematrix("edit", saved["id"], env={"EDITOR": f"{sys.executable} {editor}"})

    assert "- I PREFER TABS <!--" in Path(saved["path"]).read_text()


HEAVY = {"rich", "yaml", "frontmatter", "flask", "tomlkit", "chardet", "opencc", "markdown_it", "pydantic"}


@pytest.mark.parametrize(
    ("args", "also"),
    [
        (["recall", "为什么用 Postgres"], {"rapidfuzz", "mematrix.store.markdown.document"}),
        (["remember", "修复了缓存 timeout"], {"rapidfuzz"}),
        (
            ["hook", "codex"],
            {"typer", "rapidfuzz", "Stemmer", "subprocess", "mematrix.store.markdown.document"},
        ),
        (["mcp"], {"typer", "sqlite3", "asyncio"}),
    ],
)
def test_heavy_imports_stay_off_the_hot_paths(project, mematrix, args, also):
    mematrix("remember", "Chose Postgres", "--kind", "decision")
    mematrix("remember", "Fixed a timeout")

    report = mematrix(*args, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    loaded = {line.rpartition("|")[2].strip() for line in report.partition("| mematrix\n")[2].splitlines()}
    assert any(name.startswith("mematrix.") for name in loaded)
    assert not loaded & (HEAVY | also)
