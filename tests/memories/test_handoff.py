import pytest

from mematrix import Mematrix, UsageError


def test_the_next_briefing_opens_with_the_handoff(project, memory, clock, git):
    git(project, "add", "-A")
    git(project, "commit", "-m", "Workspace")
    memory.remember("Sign releases", kind="rule", to="preferences")
    (project / "登录.py").write_text("x")
    before = git(project, "status", "--porcelain")

    memory.handoff("Fix login", done=["Found the race"], tried="A longer timeout", next=["Mock it"], source="codex")
    clock.advance(hours=3)

    commit = git(project, "rev-parse", "--short", "HEAD").strip()
    assert memory.recall().text.startswith(
        "## Open handoff from codex, 3 hours ago\nFix login\n- Done: Found the race\n- Tried: A longer timeout\n"
        f"- Next: Mock it\n- Branch: main at {commit}\n- Changed: 登录.py\n"
    )
    assert git(project, "status", "--porcelain") == before


def test_the_latest_wins_for_each_branch_and_other_projects_see_none(repo, memory, git, tmp_path):
    memory.handoff("First")
    assert memory.handoff("Second").outcome == "replaced"
    git(repo, "switch", "-c", "feature/pay")
    assert memory.handoff().memory is None
    memory.handoff("Third")

    briefing = memory.recall().text

    assert ("Third" in briefing, "Second" in briefing, "other branches: main (" in briefing) == (True, False, True)
    outside = Mematrix(cwd=tmp_path)
    assert outside.recall("all").memories == outside.recall("third").memories == ()


def test_a_handoff_is_printed_and_closed_outside_git_too(mematrix, tmp_path):
    assert "No handoff is open" in mematrix("handoff").stdout
    mematrix("handoff", "-", "--next", "Write the tests", stdin="Port the parser\n")

    assert "Port the parser\n- Next: Write the tests" in mematrix("handoff").stdout
    assert mematrix.json("handoff", cwd=tmp_path)["outcome"] == "none"
    closed = mematrix.json("handoff", "--close")
    assert (closed["outcome"], mematrix.texts("recall")) == ("closed", [])
    mematrix("restore", closed["memory"]["id"])
    assert mematrix.json("handoff")["outcome"] == "open"


@pytest.mark.parametrize("options", [{"next": "x"}, {"text": "x", "close": True}])
def test_a_handoff_that_makes_no_sense_is_refused(memory, options):
    with pytest.raises(UsageError):
        memory.handoff(**options)


def test_each_worktree_with_no_branch_has_a_handoff_of_its_own(repo, git, tmp_path):
    for name in "ab":
        git(repo, "worktree", "add", "--detach", tmp_path / name / "shop")
        Mematrix(cwd=tmp_path / name / "shop").handoff(f"Task {name}")

    assert [Mematrix(cwd=tmp_path / name / "shop").handoff().memory.text[:6] for name in "ab"] == ["Task a", "Task b"]


def test_a_finished_branchs_handoff_is_no_longer_advertised(repo, memory, git, tmp_path):
    memory.handoff("On the default branch")
    for name in ("merged", "deleted", "unmerged", "fresh", "renamed"):
        git(repo, "switch", "-c", name, "main")
        memory.handoff(f"Work on {name}")
        if name != "fresh":
            git(repo, "commit", "--allow-empty", "-m", name)
    git(repo, "branch", "-m", "better-name")
    git(repo, "switch", "main")
    git(repo, "merge", "merged")
    git(repo, "branch", "-D", "deleted")
    git(repo, "switch", "-c", "next")

    assert {one.key for one in memory.handoff().others} == {"main", "unmerged", "fresh", "renamed"}
    assert "deleted" not in memory.recall().text
    git(tmp_path, "clone", repo, "never-had-them")
    assert len(Mematrix(cwd=tmp_path / "never-had-them").handoff().others) == 6
