"""What a release promised must go on holding. Add to these tests; change nothing that they already say."""

import inspect
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

import mematrix
from mematrix import Mematrix
from mematrix.cli.main import build

FILTERS = "since until scope kind tags source limit"
METHODS = {
    "__init__": "home cwd now source progress",
    "setup": "lang status",
    "setup_answer": "question answer lang",
    "remember": "text kind to key reason tags source date expires replaces files force dry_run allow_secret",
    "remember_batch": "lines dry_run",
    "recall": f"query all {FILTERS} budget track",
    "list": f"archived {FILTERS}",
    "show": "id track",
    "edit": "id text kind to key reason tags expires files if_text allow_secret",
    "merge": "keep other text allow_secret",
    "refresh": "ids",
    "forget": "ids purge",
    "restore": "id",
    "handoff": "text done tried next close source allow_secret",
    "workspace": "",
    "workspace_init": "",
    "workspace_add": "text",
    "sync": "check dry_run adopt force remove global_ targets",
    "import_": "paths to dry_run allow_secret",
    "export": "format output",
    "install": "agents dry_run",
    "uninstall": "agents",
    "stats": "",
    "doctor": "fix",
    "close": "",
}
FLAGS = {
    "setup": "lang status json",
    "remember": "kind to key reason tag source date expires replaces file force batch dry-run allow-secret json",
    "recall": "all since until scope kind tag source limit budget no-track json",
    "list": "archived since until scope kind tag source limit json",
    "show": "no-track json",
    "edit": "text kind to key reason tag expires file allow-secret json",
    "merge": "text allow-secret json",
    "refresh": "json",
    "forget": "purge json",
    "restore": "json",
    "handoff": "done tried next close source allow-secret json",
    "workspace": "json",
    "sync": "check dry-run adopt force remove global target json",
    "import": "to dry-run allow-secret json",
    "export": "format output",
    "install": "dry-run json",
    "uninstall": "json",
    "stats": "json",
    "dashboard": "port no-open json",
    "doctor": "fix json",
    "hook": "home",
    "mcp": "",
}


def test_the_public_names_stay():
    names = "Mematrix Memory MematrixError NotFoundError SecretError StorageError UsageError"
    assert all(inspect.isclass(getattr(mematrix, name)) for name in names.split())


@pytest.mark.parametrize("name", METHODS)
def test_a_method_keeps_its_arguments(name):
    assert set(METHODS[name].split()) <= set(inspect.signature(getattr(Mematrix, name)).parameters)


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags(name):
    flags = {flag for option in build(name).commands[name].params for flag in option.opts}
    assert {f"--{flag}" for flag in FLAGS[name].split()} <= flags


def test_stores_of_format_1_open_whole(store, tmp_path):
    shutil.copytree(Path(__file__).parent / "format1/user", store)
    shutil.copytree(Path(__file__).parent / "format1/project", tmp_path / "shop/.mematrix")
    (tmp_path / "shop/db.py").write_text("pool = 5\n")
    memory = Mematrix(cwd=tmp_path / "shop", now=lambda: datetime(2026, 7, 20, tzinfo=UTC))

    found = {one.text: one for one in memory.recall().memories}

    assert {text: (one.kind, one.source) for text, one in found.items()} == {
        "Fix the login test\n- Tried: a longer timeout": ("handoff", "claude-code"),
        "Typed by hand": ("fact", "manual"),
        "我用 pnpm": ("fact", "codex"),
        "Reset the database:\n```sh\nmake reset\n```": ("fact", "user"),
        "# not a heading <!-- nor a comment --> — Why: nor a reason": ("fact", "user"),
        "8081": ("state", "user"),
        "Chose gRPC": ("decision", "user"),
        "The pool is small": ("bug", "user"),
        "Shipped v1": ("note", "Lin Wei"),
    }
    tool, pool = found["我用 pnpm"], found["The pool is small"]
    assert (tool.reason, tool.tags, tool.confidence) == ("装得快", ("tools", "前端"), 0.82)
    assert (pool.files, pool.stale, pool.expires[:10]) == (("db.py",), None, "2026-12-31")
    assert (found["Shipped v1"].created[:10], found["Shipped v1"].project) == ("2026-07-01", "shop")
    assert [event.text for event in memory.show(found["Chose gRPC"].id).history] == ["Chose REST"]
    forgotten, replaced = memory.list(archived=True).memories
    assert (memory.restore(forgotten.id).memory.text, replaced.text) == ("Acme pays late", "8080")
    assert memory.warnings == ()


# What version 0.2.0 added.
REACH = "paths private everywhere pin"
METHODS_0_2 = {
    "remember": REACH,
    "edit": f"{REACH} if_as",
    "recall": "all_projects",
    "list": "all_projects",
    "export": "all_projects",
    "workspace_init": "move_in",
    "projects": "",
    "semantic": "action model",
    "review": "dismiss",
    "sessions": "query show said agent since all_projects limit budget page",
}
FLAGS_0_2 = {
    "remember": "path private everywhere pin",
    "edit": "path private everywhere pin unpin",
    "recall": "all-projects",
    "list": "all-projects",
    "export": "all-projects",
    "projects": "json",
    "semantic": "model json",
    "review": "dismiss json",
    "sessions": "show said page agent since all-projects limit budget json",
}


@pytest.mark.parametrize("name", METHODS_0_2)
def test_a_method_keeps_the_arguments_of_0_2(name):
    assert set(METHODS_0_2[name].split()) <= set(inspect.signature(getattr(Mematrix, name)).parameters)


@pytest.mark.parametrize("name", FLAGS_0_2)
def test_a_command_keeps_the_flags_of_0_2(name):
    flags = {flag for option in build(name).commands[name].params for flag in (*option.opts, *option.secondary_opts)}
    assert {f"--{flag}" for flag in FLAGS_0_2[name].split()} <= flags


def test_a_memory_keeps_its_json_keys(mematrix):
    first = "id text reason kind key tags scope topic path line source created updated confidence stale project section"
    later = "expires files archived pinned paths author match"
    assert {*first.split(), *later.split()} <= set(mematrix.json("remember", "I prefer tabs")["memory"])


def test_lines_that_0_2_wrote_open_whole(store, tmp_path):
    (store / "timeline").mkdir(parents=True)
    (store / "timeline/2026-12-25.md").write_text(
        "- Rejected: Use Redis locks (in shop, for `jobs/**`) — Why: slow <!-- mem id=8jxvvsyp kind=rejected by=user "
        "at=2026-12-25T17:19:49.811+00:00 project=shop@zab30a paths=jobs/** pinned=yes shows=kind,where sum=2221 -->\n",
        "utf-8",
    )
    (tmp_path / "shop/.mematrix").mkdir(parents=True)
    (tmp_path / "shop/.mematrix/architecture.md").write_text(
        "- Rejected: Polling (for `src/*.py`) <!-- mem id=g8f432nh kind=rejected by=user author=Lin "
        "at=2026-12-25T17:19:54.129+00:00 paths=src/*.py shows=kind,where sum=9652 -->\n",
        "utf-8",
    )

    found = Mematrix(cwd=tmp_path / "shop").list(all_projects=True).memories

    assert [(one.text, one.reason, one.project, one.paths, one.pinned, one.author) for one in found] == [
        ("Polling", None, "shop", ("src/*.py",), False, "Lin"),
        ("Use Redis locks", "slow", "shop", ("jobs/**",), True, None),
    ]


def test_a_store_that_0_2_wrote_opens_whole(store, repo, git):
    shutil.copytree(Path(__file__).parent / "format1/0.2.0/user", store)
    shutil.copytree(Path(__file__).parent / "format1/0.2.0/project", repo / ".mematrix")
    git(repo, "remote", "add", "origin", "https://example.com/team/shop.git")
    (repo / "db.py").write_text("pool = 5\n")
    memory = Mematrix(now=lambda: datetime(2026, 12, 5, tzinfo=UTC))

    found = {one.id: one for one in memory.list().memories}

    assert {one.id: (one.text, one.project, one.section) for one in found.values()} == {
        "d9nfndr3": (
            "Fix the login test\n- Tried: a longer timeout\n- Branch: master\n- Changed: .mematrix/, db.py",
            "shop",
            None,
        ),
        "56pkqnqt": ("I prefer tabs", None, None),
        "6khgwy6p": ("From now on run the linter", "shop", None),
        "csng2c4n": ("Lin reviews slowly", "shop", None),
        "r3c8tfhz": ("Chose gRPC", None, None),
        "jcvqsccy": ("Reset the database:\nmake reset\nmake seed", None, None),
        "85h7v1vf": ("用 ruff 格式化; 行宽 120", None, None),
        "eyj2r8r4": ("Send the reminder email after 24 hours", None, "Abandoned carts"),
        "bz38vnn3": ("Push to main", None, "Shop › Never do these"),
        "j4kcbzca": ("Run make test first", None, "Shop › Testing"),
        "xyzpsx27": ("8081", None, None),
        "b6gnhvsd": ("The pool is small", None, None),
        "hc8thzk2": ("Production is in eu-west-1", "shop", None),
        "1naye3jg": ("Use Redis locks", "shop", None),
    }
    locks, pool, choice = found["1naye3jg"], found["b6gnhvsd"], found["r3c8tfhz"]
    assert (locks.kind, locks.reason, locks.paths, locks.pinned) == ("rejected", "slow", ("jobs/**",), True)
    assert (pool.files, pool.stale, pool.expires[:10]) == (("db.py",), None, "2027-06-30")
    assert (choice.reason, choice.tags, choice.author, choice.source) == ("streaming", ("api",), "Lin", "codex")
    assert [event.text for event in memory.show(choice.id).history] == ["Chose REST"]
    archived = memory.list(archived=True).memories
    assert [memory.restore(one.id).memory.text for one in archived] == ["Acme pays late", "行宽 120", "8080"]
    assert memory.show("85h7v1vf").memory.text == "用 ruff 格式化"
    assert memory.warnings == ()
