"""Which project a memory belongs to, and who gets to see it."""

import json
import shutil
import sys
import unicodedata
from datetime import timedelta

import platformdirs
import pytest

from mematrix import Mematrix, UsageError
from mematrix.features.briefing.opening import BRIEFING_DAYS, opening
from mematrix.features.caller import Caller
from mematrix.model.paths import matches_any


def told(folder, now=None):
    """What the session-start hook says there."""
    caller = Caller(cwd=folder, now=now)
    try:
        return opening(caller, caller.view(recent_days=BRIEFING_DAYS), 9000, leave_out=lambda _: False)[1]
    finally:
        caller.close()


@pytest.fixture
def new_repo(tmp_path, git):
    def make(name, origin=None):
        folder = tmp_path / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "name.txt").write_text(name)
        git(folder, "init")
        git(folder, "add", "-A")
        git(folder, "commit", "-m", f"Start {name}")
        if origin:
            git(folder, "remote", "add", "origin", origin)
        return folder

    return make


@pytest.mark.parametrize("kind", ["rule", "convention", "fact", "decision", "rejected", "bug"])
def test_with_no_workspace_a_memory_stays_with_its_project_and_lasts(repo, memory, clock, new_repo, kind):
    saved = memory.remember("Builds go through Bazel", kind=kind)
    blog = new_repo("blog")

    assert (saved.memory.project, f"edit {saved.memory.id} --everywhere" in saved.hint) == ("shop", True)
    assert "Bazel" not in told(blog, clock)
    assert "in shop]" in Mematrix(cwd=blog, now=clock).recall(all_projects=True).text
    clock.advance(days=400)
    assert "Bazel" in told(repo, clock) and "Bazel" in memory.recall().text
    assert Mematrix(cwd=blog, now=clock).recall("Bazel", all_projects=True).memories[0].project == "shop"


def test_an_old_decision_is_briefed_with_no_index_too(repo, memory, home):
    memory.remember("Amounts are int64", kind="decision")
    memory.close()
    shutil.rmtree(home / ".cache" / "mematrix", ignore_errors=True)
    assert "int64" in told(repo)


def test_private_and_everywhere_choose_who_sees_it(project, memory, clock, new_repo, git):
    git(project, "add", "-A")
    git(project, "commit", "-m", "Memory")
    mine = memory.remember("Use my own staging database", kind="rule", private=True).memory
    wide = memory.remember("Ask before pushing", kind="rule", everywhere=True).memory
    taste = memory.remember("I prefer dark diffs", private=True).memory

    assert [(one.scope, one.project) for one in (mine, wide, taste)] == [
        ("global", "shop"),
        ("global", None),
        ("global", "shop"),
    ]
    assert git(project, "status", "--porcelain") == ""
    elsewhere = told(new_repo("blog"), clock)
    assert ("pushing" in elsewhere, "staging" in elsewhere, "diffs" in elsewhere) == (True, False, False)


@pytest.mark.parametrize(
    "options",
    [
        {"private": True, "everywhere": True},
        {"private": True, "to": "conventions"},
        {"everywhere": True, "paths": "src/**"},
        {"paths": "../other/**"},
    ],
)
def test_options_that_disagree_are_refused(project, memory, options):
    with pytest.raises(UsageError):
        memory.remember("Use tabs", kind="rule", **options)


def test_one_projects_rule_is_no_duplicate_of_anothers_and_can_be_widened(repo, memory, clock, new_repo):
    first = memory.remember("Run the linter", kind="rule").memory
    assert Mematrix(cwd=new_repo("blog"), now=clock).remember("Run the linter", kind="rule").outcome == "added"
    assert memory.remember("Run the linter", kind="rule").outcome == "duplicate"

    widened = memory.remember("Run the linter", kind="rule", everywhere=True)
    assert (widened.outcome, widened.memory.id, widened.memory.project) == ("merged", first.id, None)


def test_a_correction_holds_where_the_old_memory_did(repo, memory):
    old = memory.remember("Port is 8080", kind="fact", paths="api/**", pin=True).memory
    new = memory.remember("Port is 8081", replaces=old.id).memory
    assert (new.project, new.paths, new.pinned) == ("shop", ("api/**",), True)
    tied = memory.remember("Use Bazel", kind="rule").memory
    assert memory.remember("Use Buck", replaces=tied.id).memory.project == "shop"


def test_init_offers_to_move_in_what_is_tied_to_the_project(repo, mematrix):
    for words in (["Chose gRPC", "--kind", "decision"], ["Mine", "--kind", "rule", "--private"], ["Fixed a test"]):
        mematrix("remember", *words)

    offer = mematrix("workspace", "init").stdout
    assert ("Chose gRPC" in offer, "--move-in" in offer, "Mine" in offer, "Fixed" in offer) == (
        True,
        True,
        False,
        False,
    )
    assert mematrix.texts("list", "--scope", "project") == []
    assert "Moved 1 memory" in mematrix("workspace", "init", "--move-in").stdout
    assert "- Chose gRPC <!--" in (repo / ".mematrix/architecture.md").read_text("utf-8")


@pytest.mark.parametrize("has_origins", [True, False])
def test_repositories_from_one_template_are_different_projects(tmp_path, new_repo, has_origins):
    template = new_repo("template")
    Mematrix(cwd=template).workspace_init()
    for name in "ab":
        shutil.copytree(template / ".mematrix", tmp_path / name / ".mematrix")
    a, b = (new_repo(name, has_origins and f"https://example.com/{name}/app.git") for name in "ab")

    Mematrix(cwd=a).handoff("Finish the invoices")
    Mematrix(cwd=b).handoff("Draw the landing page")

    assert ("invoices" in told(a), "invoices" in told(b), "landing" in told(a)) == (True, False, False)


@pytest.mark.parametrize("has_workspace", [True, False])
def test_clones_forks_and_worktrees_are_one_project(tmp_path, new_repo, git, has_workspace):
    app = new_repo("app", "https://example.com/team/app.git")
    if has_workspace:
        Mematrix(cwd=app).workspace_init()
        git(app, "add", "-A")
        git(app, "commit", "-m", "Memory")
    Mematrix(cwd=app).remember("Staging needs the VPN", kind="fact", private=True)
    for name, origin in (("clone", "git@example.com:team/app"), ("fork/app", "https://example.com/me/app.git")):
        git(tmp_path, "clone", app, name)
        git(tmp_path / name, "remote", "set-url", "origin", origin)
    assert "VPN" not in told(tmp_path / "fork/app")
    git(tmp_path / "fork/app", "remote", "add", "upstream", "https://example.com/team/app")
    git(app, "worktree", "add", tmp_path / "tree")

    assert all("VPN" in told(tmp_path / name) for name in ("clone", "fork/app", "tree"))
    assert [one.name for one in Mematrix(cwd=app).projects().projects] == ["app"]


def test_a_submodule_sees_its_parents_memory_and_can_have_its_own(project, git, new_repo):
    Mematrix().workspace_add("Never force-push", kind="rule")
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", new_repo("lib").as_posix(), "lib")

    assert "force-push" in told(project / "lib")
    assert Mematrix(cwd=project / "lib").workspace_init().root == str(project / "lib")
    Mematrix().remember("Ask me before a release", kind="rule", private=True)
    assert "before a release" in told(project / "lib")


def test_all_projects_are_listed_searched_and_exported_with_their_names(project, new_repo, mematrix):
    Mematrix().workspace_add("The queue is NATS")
    blog, old = new_repo("blog"), new_repo("old")
    Mematrix(cwd=blog).workspace_init()
    Mematrix(cwd=blog).workspace_add("The queue is Redis")
    Mematrix(cwd=old).remember("The queue was Kafka", kind="decision")
    old.rename(old.with_name("gone"))

    done = mematrix("projects", "--json")
    rows = [(one["name"], one["shared"], one["personal"], one["gone"]) for one in json.loads(done.stdout)["projects"]]
    assert rows == [("shop", 1, 0, False), ("blog", 1, 0, False), ("old", 0, 1, True)]
    assert "has gone" in done.stderr
    everything = {"The queue is NATS": "shop", "The queue is Redis": "blog", "The queue was Kafka": "old"}
    memory = Mematrix()
    for result in (
        memory.recall("queue", all_projects=True),
        memory.recall(all_projects=True),
        memory.list(all_projects=True),
    ):
        assert {one.text: one.project for one in result.memories} == everything
    exported = map(json.loads, memory.export(all_projects=True).data.splitlines())
    assert {one["text"]: one["project"] for one in exported} == everything
    assert "Redis" not in memory.recall("queue").text


def test_a_project_that_has_moved_is_listed_once(new_repo):
    folder = new_repo("blog")
    Mematrix(cwd=folder).remember("Chose Hugo", kind="decision", date=timedelta(days=1))
    memory = Mematrix(cwd=folder.rename(folder.with_name("site")))

    assert [(one.name, one.personal) for one in memory.projects().projects] == [("site", 1)]
    assert memory.warnings == ()


def test_the_list_of_projects_is_where_the_platform_keeps_such_things(repo, memory):
    memory.remember("Chose gRPC", kind="decision")
    assert len(list(platformdirs.user_state_path("mematrix", appauthor=False).glob("projects-*/*"))) == 2


def test_tied_memory_outlasts_the_workspace(repo, git):
    git(repo, "switch", "-c", "feature")
    Mematrix().workspace_init()
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Memory")
    Mematrix().remember("From now on run the linter")

    git(repo, "switch", "main")
    assert "linter" in told(repo) and Mematrix().workspace().path is None
    (repo / "src/.mematrix").mkdir(parents=True)
    assert "linter" in told(repo / "src")


def test_a_correction_of_a_private_memory_stays_private(project, memory):
    old = memory.remember("Lin reviews slowly", kind="fact", private=True).memory
    assert memory.remember("Ask Mei for reviews", kind="rule", replaces=old.id).memory.scope == "global"


@pytest.mark.parametrize(
    ("text", "kind", "owner"),
    [
        ("The API must respond in English", "rule", "shop"),
        ("客服机器人必须用中文回复", "rule", "shop"),
        ("I run the dev server on port 4100", "fact", "shop"),
        ("Always answer me in English", "preference", None),
        ("I live in Taipei", "fact", None),
    ],
)
def test_only_what_is_about_the_user_is_not_tied(repo, memory, text, kind, owner):
    assert memory.remember(text, kind=kind).memory.project == owner


@pytest.mark.parametrize("way", ["edit", "import"])
def test_a_plain_folder_becomes_known_however_a_memory_is_tied_to_it(home, way):
    acme, drafts = home / "acme", home / "acme/drafts"
    drafts.mkdir(parents=True)
    memory = Mematrix(cwd=acme)
    if way == "edit":
        memory.edit(memory.remember("Acme owes us 40k", everywhere=True).memory.id, private=True)
    else:
        (acme / "CLAUDE.local.md").write_text("- Acme owes us 40k\n")
        memory.import_(acme / "CLAUDE.local.md")

    assert ("owes" in told(drafts), told(home)) == (True, "")


def test_a_plain_folder_is_a_project_and_takes_in_the_folders_below_once_it_is_known(home, store):
    acme, drafts, globex = (home / "work" / name for name in ("acme", "acme/drafts", "globex"))
    drafts.mkdir(parents=True)
    globex.mkdir()
    assert [one.name for one in Mematrix(cwd=home / "work").projects().projects] == ["work"]
    assert not store.exists()

    Mematrix(cwd=acme).remember("Acme owes us 40k")

    assert Mematrix(cwd=drafts).remember("Drafts are due in May").memory.project == "acme"
    assert ("owes" in told(drafts), "due in May" in told(acme)) == (True, True)
    assert [told(folder) for folder in (globex, home / "work", home)] == ["", "", ""]
    assert Mematrix(cwd=home).remember("The printer is upstairs").memory.project is None


def save(folder, text):
    with Mematrix(cwd=folder) as memory:
        memory.remember(text, kind="fact", private=True)


@pytest.fixture
def clone(tmp_path, git):
    def make(source, name, origin):
        git(tmp_path, "clone", source, name)
        git(tmp_path / name, "remote", "set-url", "origin", origin)
        return tmp_path / name

    return make


def test_sharing_a_template_as_a_remote_joins_nothing(new_repo, clone, git):
    kit = new_repo("kit", "git@example.com:us/kit")
    acme, globex = (clone(kit, f"{name}/web", f"git@example.com:{name}/web") for name in ("acme", "globex"))
    for folder in (acme, globex):
        git(folder, "remote", "add", "template", "https://example.com/us/kit.git")
    save(acme, "Acme pays 40k")

    assert ("Acme" in told(kit), "Acme" in told(globex)) == (True, False)


@pytest.mark.parametrize("is_copy", [True, False])
def test_a_project_that_is_started_from_another_keeps_apart_from_it(tmp_path, new_repo, clone, git, is_copy):
    acme, globex = new_repo("acme", "git@example.com:acme/web"), tmp_path / "globex"
    save(acme, "Acme pays 40k")
    if is_copy:
        shutil.copytree(acme, globex)
    else:
        clone(acme, "globex", "git@example.com:acme/web")
    save(globex, "The logo is blue")
    git(globex, "remote", "set-url", "origin", "git@example.com:globex/web")
    assert "Acme" not in told(globex)
    save(globex, "Globex pays 90k")

    assert ("Acme" in told(globex), "logo" in told(globex), "Globex" in told(acme)) == (False, True, False)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("git@ssh.dev.azure.com:v3/org/shop/api", "https://org@dev.azure.com/org/shop/_git/api", True),
        (
            "https://org.visualstudio.com/DefaultCollection/shop/_git/api",
            "https://dev.azure.com/org/shop/_git/api",
            True,
        ),
        ("ssh://git@ssh.github.com:443/me/api.git", "https://github.com/me/api", True),
        ("git@example.com:2024/api", "https://example.com/2024/api", True),
        ("git@example.com:2024/api", "git@example.com:2025/api", False),
    ],
)
def test_an_address_counts_however_it_is_spelled(new_repo, one, other, is_same):
    save(new_repo("one", one), "Staging needs the VPN")
    assert ("VPN" in told(new_repo("other", other))) == is_same


def test_the_worktrees_of_a_bare_repository_are_named_after_it(tmp_path, new_repo, git):
    git(tmp_path, "clone", "--bare", new_repo("source"), "shop/.bare")
    git(tmp_path / "shop/.bare", "worktree", "add", "../main", "main")
    assert Mematrix(cwd=tmp_path / "shop/main").workspace().project == "shop"


def test_a_glob_matches_a_name_however_the_file_system_spells_it(monkeypatch):
    assert matches_any(["café/**"], unicodedata.normalize("NFD", "café/menu.py"))
    for platform, is_found in (("linux", False), ("darwin", True), ("win32", True)):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            assert matches_any(["src/API/*.py"], "Src/api/pay.py") == is_found


def test_files_and_paths_follow_a_rename(repo, memory, git, store):
    for name in ("src/api/pay.py", "src/api/ship.py", "解码.py"):
        (repo / name).parent.mkdir(parents=True, exist_ok=True)
        (repo / name).write_text(f"{name * 20} to_cents", "utf-8")
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Files")
    saved = memory.remember("Call to_cents", files="解码.py", paths=["src/api/**/*.py", "docs/**"]).memory
    before = (store / "global/notes.md").read_bytes()

    git(repo, "mv", "src/api", "src/service")
    git(repo, "mv", "解码.py", "codec.py")
    git(repo, "commit", "-m", "Rename")
    git(repo, "mv", "codec.py", "src/codec.py")

    (now,) = memory.list().memories
    assert (now.files, now.paths, now.stale) == (("src/codec.py",), ("src/service/**/*.py", "docs/**"), None)
    assert "`src/service/**/*.py`" in told(repo)
    assert (store / "global/notes.md").read_bytes() == before
    (repo / "src/codec.py").write_text("changed")
    assert memory.list().memories[0].stale.startswith("src/codec.py has lost to_cents")
    memory.refresh(saved.id)
    assert "src/codec.py@" in (store / "global/notes.md").read_text("utf-8")


def test_sync_puts_a_rename_into_the_workspace_and_the_block(project, memory, git):
    (project / "pay.py").write_text("cents = 1")
    memory.remember("Money is whole numbers", kind="rule", paths="pay.py")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Files")
    git(project, "mv", "pay.py", "billing.py")

    memory.sync()

    assert all("`billing.py`" in (project / name).read_text() for name in ("AGENTS.md", ".mematrix/conventions.md"))


def test_memory_follows_a_new_address_to_every_machine(tmp_path, new_repo, clone, git, store):
    shop = new_repo("shop")
    save(shop, "Saved before there was a remote")
    git(shop, "remote", "add", "origin", "git@example.com:me/shop")
    save(shop, "Builds go through Bazel")
    save(container := clone(shop, "container", "git@example.com:me/shop"), "Learned in a container")
    (container / ".git").rename(tmp_path / "thrown-away")
    links = sorted(store.glob(".projects/*"))
    git(shop, "remote", "set-url", "origin", "git@example.com:company/store")
    assert "container" in told(shop) and sorted(store.glob(".projects/*")) == links
    save(shop, "The company owns it now")

    other_home = shutil.copytree(store, tmp_path / "other-home")
    assert len(Mematrix(other_home, clone(shop, "second", "https://example.com/company/store")).list().memories) == 4


def test_a_copy_with_another_address_stays_apart_when_the_original_moves(tmp_path, new_repo, git):
    acme = new_repo("acme", "git@example.com:acme/web")
    save(acme, "Acme pays 40k")
    globex = shutil.copytree(acme, tmp_path / "globex")
    git(globex, "remote", "set-url", "origin", "git@example.com:globex/web")
    moved = acme.rename(tmp_path / "acme-old")

    save(globex, "Globex pays 90k")

    assert ("Acme" in told(globex), "Globex" in told(moved), "Acme" in told(moved)) == (False, False, True)


def test_what_was_saved_before_git_init_moves_with_the_repository(tmp_path, new_repo):
    (tmp_path / "app").mkdir()
    save(tmp_path / "app", "Saved in a plain folder")
    save(new_repo("app"), "Saved in the repository")

    moved = (tmp_path / "app").rename(tmp_path / "app-old")

    assert "plain folder" in told(moved) and "plain folder" not in told(new_repo("app"))


@pytest.mark.parametrize("last_step", [("rm", "-r", "legacy"), ("mv", "legacy/old.py", "src")])
def test_a_rule_for_a_folder_that_is_dissolved_does_not_spread_to_another(repo, memory, git, last_step):
    for name in ("legacy/old.py", "legacy/util.py", "src/main.py"):
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(name * 20)
    memory.remember("Never edit these", kind="rule", paths="legacy/**")

    for step in (("add", "-A"), ("mv", "legacy/util.py", "src"), last_step):
        git(repo, *step)
        git(repo, "commit", "-m", "Step")

    assert memory.list().memories[0].paths == ("legacy/**",)


def test_a_folder_that_is_moved_in_two_commits_is_followed(repo, memory, git):
    for name in ("old/a.py", "old/b.py", "old/c.py"):
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(name * 20)
    (repo / "new").mkdir()
    memory.remember("Keep these pure", kind="rule", paths="old/**")

    for step in (("add", "-A"), ("mv", "old/a.py", "new"), ("mv", "old/b.py", "old/c.py", "new")):
        git(repo, *step)
        git(repo, "commit", "-m", "Step")

    assert memory.list().memories[0].paths == ("new/**",)


def test_a_rule_for_a_deleted_folder_does_not_follow_the_one_file_that_was_saved(repo, memory, git):
    (repo / "old").mkdir()
    for name in "abc":
        (repo / f"old/{name}.py").write_text(name * 80)
    memory.remember("Add no features here", kind="rule", paths="old/**")
    git(repo, "add", "-A")
    git(repo, "commit", "-m", "Start")

    (repo / "tools").mkdir()
    for step in (("mv", "old/a.py", "tools"), ("rm", "-r", "old"), ("commit", "-m", "Drop")):
        git(repo, *step)

    assert memory.list().memories[0].paths == ("old/**",)
