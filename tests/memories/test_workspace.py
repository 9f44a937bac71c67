import shutil

import pytest

from mematrix import Mematrix, MematrixError


def texts(folder):
    return [memory.text for memory in Mematrix(cwd=folder).recall().memories]


def new_repo(git, folder):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    return folder


def test_init_works_at_the_root_and_can_be_repeated(repo, mematrix):
    (repo / "src").mkdir()
    mematrix("workspace", "init", cwd=repo / "src")
    mematrix("-C", repo / "src", "workspace", "add", "Chose gRPC", "--kind", "decision")
    before = {path: path.read_bytes() for path in (repo / ".mematrix").glob("*.md")}

    again = mematrix.json("workspace", "init")

    assert (again["created"], again["topics"]["architecture"]) == ([], 1)
    assert {path.stem for path in before} == {"README", "architecture", "conventions", "troubleshooting"}
    assert before == {path: path.read_bytes() for path in before}
    assert mematrix.json("workspace", "status", "-C", "src") == mematrix.json("workspace")


def test_adding_with_no_workspace_names_the_remedy(repo, mematrix):
    assert "workspace init" in mematrix("workspace", "add", "x", code=1).stderr
    assert not (repo / ".mematrix").exists()


def test_the_users_store_is_never_a_project(home, store, mematrix, tmp_path):
    mematrix("remember", "I prefer tabs")
    (home / "Downloads").mkdir()
    before = sorted(store.rglob("*"))

    for env in ({}, {"MEMATRIX_HOME": str(tmp_path / "other")}):
        assert mematrix.json("workspace", cwd=home / "Downloads", env=env)["path"] is None
        mematrix("workspace", "add", "x", cwd=home / "Downloads", env=env, code=1)
        mematrix("workspace", "init", cwd=home, env=env, code=1)
    mematrix("workspace", "init", cwd=store / "global", code=1)
    assert sorted(store.rglob("*")) == before


def test_a_home_folder_under_git_is_no_project_either(home, git):
    git(home, "init")
    (home / "Downloads").mkdir()

    assert Mematrix(cwd=home / "Downloads").remember("Unpacked a file").memory.project == "Downloads"


def test_the_nearest_boundary_wins_and_projects_keep_to_themselves(project, git, tmp_path):
    Mematrix().workspace_add("Outer")
    nested = new_repo(git, project / "vendor/lib")
    other = new_repo(git, tmp_path / "other")
    Mematrix(cwd=other).workspace_init()

    assert (texts(project / "vendor"), texts(nested), texts(other)) == (["Outer"], [], [])
    assert Mematrix(cwd=nested).workspace().root == str(nested)


def test_a_linked_worktree_uses_the_main_workspace_until_it_has_its_own(project, git, tmp_path):
    tree = tmp_path / "feature"
    git(project, "worktree", "add", tree)
    Mematrix(cwd=tree).workspace_add("Shared")

    assert texts(project) == ["Shared"]
    assert not (tree / ".mematrix").exists()
    shutil.copytree(project / ".mematrix", tree / ".mematrix")
    Mematrix(cwd=tree).workspace_add("Own")
    assert (texts(project), texts(tree)) == (["Shared"], ["Shared", "Own"])


@pytest.mark.parametrize("has_workspace", [True, False])
def test_a_project_keeps_its_identity_when_moved_or_cloned(repo, git, tmp_path, has_workspace, monkeypatch):
    if has_workspace:
        Mematrix().workspace_init()
        git(repo, "add", "-A")
        git(repo, "commit", "-m", "Workspace")
    Mematrix().remember("8080", key="port", to="global/state")
    monkeypatch.chdir(tmp_path)  # Windows renames no working folder
    moved = repo.rename(tmp_path / "renamed")
    git(tmp_path, "clone", moved, "clone")
    namesake = new_repo(git, tmp_path / "shop")

    assert (texts(moved), texts(tmp_path / "clone"), texts(namesake)) == (["8080"], ["8080"], [])


def test_clones_know_each_other_however_they_spell_the_remote(git, tmp_path):
    one, other = new_repo(git, tmp_path / "one"), new_repo(git, tmp_path / "other")
    git(one, "remote", "add", "origin", "git@example.com:team/shop.git")
    git(other, "remote", "add", "origin", "https://lin@example.com/team/shop")
    Mematrix(cwd=one).remember("8080", key="port")

    assert Mematrix(cwd=other).remember("8081", key="port").outcome == "replaced"
    assert texts(one) == ["8081"]


def test_what_was_noted_before_init_still_belongs_to_the_project(repo, memory):
    memory.remember("8080", key="port")
    memory.workspace_init()

    assert texts(repo) == ["8080"]


def test_other_projects_timeline_entries_are_labelled(repo, memory, tmp_path, clock):
    memory.remember("Fixed the cart")

    assert "in shop]" in Mematrix(cwd=tmp_path, now=clock).recall(all_projects=True).text


@pytest.mark.parametrize("link", [".mematrix/notes.md", ".mematrix"])
def test_a_link_out_of_the_project_is_neither_read_nor_written(project, memory, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "notes.md").write_text("- Private\n")
    if link == ".mematrix":
        shutil.rmtree(project / link)
    (project / link).symlink_to(outside if link == ".mematrix" else outside / "notes.md")

    assert memory.recall().memories == ()
    assert "outside the project" in memory.warnings[0]
    with pytest.raises(MematrixError, match="outside the project"):
        memory.workspace_add("x")
    assert [(path.name, path.read_text()) for path in outside.iterdir()] == [("notes.md", "- Private\n")]
