"""Git merges memory by memory in a clone that Mematrix has written to, and pull requests merge on a host."""

import random
import subprocess
from datetime import UTC, datetime

import pytest

from mematrix.model.place import Place
from mematrix.store.markdown.document import parse
from mematrix.store.write.merging import merged

X = "- Use ruff <!-- mem id=xxxxxxxx kind=rule at=2026-01-01T00:00:00.000+00:00 sum=0000 -->\n"
REFRESHED = X.replace(" sum", " seen=2026-02-01T00:00:00.000+00:00 sum")
EDITED = X.replace("ruff", "black")
FENCE = "- Build it:\n  ```sh\n  make {}\n  ```\n"
TABLE = "| host | port |\n|---|---|\n| web | {} |\n| db | {} |\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("- a\n- b\n", "- a\n", "- a\n- b\n- c", "- a\n- c\n"),
        ("- a\n- b\n", "- a\n- B\n", "- a\n- b\n- c\n", "- a\n- B\n- c\n"),
        (f"{X}- a\n- b\n", f"- a\n- b\n{X}", "- a\n- b\n", "- a\n- b\n"),
        ("- a\n- b\n", f"{X}- a\n- b\n", f"- a\n- b\n{X}", f"{X}- a\n- b\n"),
        ("* a\n* b\n* c\n", "- a\n- b\n- c\n", "* B\n* c\n", "* B\n- c\n"),
        (X, REFRESHED, "", ""),
        (X, REFRESHED, EDITED, EDITED),
        (X, f"{X}- a\n", REFRESHED, f"{REFRESHED}- a\n"),
        (X, EDITED, "", EDITED),
        ("", "# Notes\n\n- a\n", "# Notes\n\n- b\n", "# Notes\n\n- a\n- b\n"),
        ("", FENCE.format(1), FENCE.format(2), FENCE.format(1) + FENCE.format(2)),
        ("- a\n", "- a\n\n## Never\n\n- b\n", "- a\n- c\n", "- a\n- c\n\n## Never\n\n- b\n"),
        (
            "## Do\n- a\n## Never\n- b\n",
            "## Do\n- a\n",
            "## Do\n- a\n## Never\n- b\n- c\n",
            "## Do\n- a\n## Never\n\n- c\n",
        ),
        ("## Old\n- a\n", "## New\n- a\n", "## Old\n- a\n- b\n", "## New\n- a\n- b\n"),
        ("One.\n", "One.\n\nTwo,\n", "One.\n\nthree\n", "One.\n\nTwo,\n\nthree\n"),
        (TABLE.format(80, 5432), TABLE.format(81, 5432), TABLE.format(80, 6432), TABLE.format(81, 6432)),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_each_sides_change_is_made(base, ours, theirs, expected, encoding, newline):
    versions = [f"# 备忘\n\n{text}".replace("\n", newline).encode(encoding) for text in (base, ours, theirs)]

    assert merged(*versions).decode(encoding).strip() == f"# 备忘\n\n{expected}".replace("\n", newline).strip()


@pytest.fixture
def commit(project, git):
    def run(_result=None):
        git(project, "add", "-A")
        git(project, "commit", "-m", "Work")
        return git(project, "rev-parse", "HEAD").strip()

    return run


def texts(memory):
    return sorted(one.text for one in memory.list().memories)


def test_a_revert_and_a_cherry_pick_do_what_they_say(project, memory, git, commit, home):
    start = commit(memory.remember("v2", key="release"))
    wrong = commit(memory.remember("v3", key="release"))
    commit(memory.remember("8080", key="port"))
    last = commit(memory.remember("eu", key="region"))

    git(project, "revert", "--no-edit", wrong)
    assert texts(memory) == ["8080", "eu", "v2"]
    git(project, "switch", "-c", "release", start)
    git(project, "cherry-pick", last)
    assert texts(memory) == ["eu", "v2"]
    assert git(project, "status", "--porcelain") == ""
    assert "mematrix" not in (project / ".mematrix/.gitattributes").read_text()
    assert not (home / ".gitconfig").exists()


def test_a_new_wording_and_another_branchs_later_pin_both_hold(project, memory, git, commit, clock):
    saved = memory.remember("Use pnpm", kind="rule").memory
    commit()
    git(project, "switch", "-c", "other")
    commit(memory.edit(saved.id, text="Use pnpm 9"))
    git(project, "switch", "main")
    clock.advance(minutes=1)
    commit(memory.edit(saved.id, pin=True, block="npm install"))

    for command, text in (("merge", "Use pnpm 9"), ("revert", "Use pnpm")):
        git(project, command, "--no-edit", "other")
        assert [(one.text, one.pinned, one.block) for one in memory.list().memories] == [(text, True, ("npm install",))]
        assert memory.doctor().ok


@pytest.mark.parametrize("command_has_gone", [False, True])
def test_a_purged_line_stays_gone_unless_the_command_has_gone(project, memory, git, commit, command_has_gone):
    saved = memory.remember("Ask Dr Zanzi", to="project/notes").memory
    commit()
    git(project, "switch", "-c", "other")
    commit(memory.remember("Use ruff", to="project/notes"))
    git(project, "switch", "main")
    commit(memory.forget(saved.id, purge=True))
    if command_has_gone:
        git(project, "config", "merge.mematrix.driver", "/gone" + git(project, "config", "merge.mematrix.driver"))

    git(project, "merge", "--no-edit", "other")

    assert texts(memory) == ["Use ruff"]
    assert ("Zanzi" in (project / ".mematrix/notes.md").read_text()) == command_has_gone


def test_the_driver_is_named_for_the_stores_files_alone(repo, git, monkeypatch, mematrix):
    (folder := repo / "my [web] app").mkdir()
    (folder / ".mematrix").mkdir()
    monkeypatch.chdir(folder)
    mematrix("workspace", "init")
    mematrix("workspace", "add", "Use ruff")

    assert git(folder, "check-attr", "merge", ".mematrix/a/b.md", "README.md").split()[2::3] == [
        "mematrix",
        "unspecified",
    ]


def test_nine_in_ten_pairs_of_branches_merge_with_no_merge_settings(project, memory, tmp_path):
    memory.remember_batch([{"text": f"Module m{number} has one owner", "kind": "rule"} for number in range(20)])
    topic, chance = project / ".mematrix/conventions.md", random.Random(1)
    base = topic.read_bytes()
    (tmp_path / "base").write_bytes(base)
    for number in range(30):
        memory.remember(f"Service s{chance.random()} needs a health check", kind="rule")
        (tmp_path / str(number)).write_bytes(topic.read_bytes())
        topic.write_bytes(base)

    pairs = [(str(one), str(other)) for one in range(30) for other in range(one)][::2]
    merges = [
        subprocess.run(["git", "merge-file", "-p", a, "base", b], cwd=tmp_path, capture_output=True) for a, b in pairs
    ]

    clean = sum(done.returncode == 0 for done in merges)
    assert clean >= 0.9 * len(pairs), f"{clean} of {len(pairs)}"
    print(f"{clean} of {len(pairs)} pairs merge cleanly")


def test_a_new_line_stays_clear_of_typed_lines_subheadings_and_states(project, memory):
    topic = project / ".mematrix/conventions.md"
    topic.write_text("# Conventions\n\n- First this\n- Then that\n")
    for number in range(6):
        memory.remember(f"Rule {number} holds", kind="rule")
        memory.remember("on", key=f"flag{number}")
    ending = "\n## Never\n\n- Force-push\n"
    topic.write_text(topic.read_text() + ending)

    for number in range(6, 12):
        memory.remember(f"Rule {number} holds", kind="rule")
        memory.remember("on", key=f"flag{number}")

    assert topic.read_text().startswith("# Conventions\n\n- First this\n- Then that\n- Rule 0")
    assert topic.read_text().endswith(ending)
    assert [one.key for one in memory.list(kind="state").memories] == [f"flag{number}" for number in range(12)]


def test_picking_a_branchs_second_forgetting_leaves_its_first_behind(project, memory, git, commit):
    ids = [memory.remember(text, to="project/notes").memory.id for text in ("one", "two")]
    commit()
    git(project, "switch", "-c", "dev")
    for memory_id in ids:
        commit(memory.forget(memory_id))
    git(project, "switch", "main")

    git(project, "cherry-pick", "dev")

    assert texts(memory) == ["one"]


def test_two_branches_append_to_different_archive_files(project, memory, git, commit):
    ids = [memory.remember(text, to=f"project/{text}").memory.id for text in ("one", "two")]
    commit()
    for memory_id in ids:
        git(project, "switch", "-c", memory_id, "main")
        commit(memory.forget(memory_id))
    (project / ".git/info/attributes").write_text("* merge=text\n")

    git(project, "merge", "--no-edit", ids[0])

    assert texts(memory) == []


def test_any_additions_and_deletions_merge_to_what_both_sides_meant():
    chance, numbers = random.Random(1), iter(range(10**6))
    forms = ["- Item {}\n", "\nParagraph {}.\n\n", FENCE, X.replace("xxxxxxxx", "x{}"), "\n```\nmake {}\n```\n\n"]

    def changed(blocks):
        blocks = [block for block in blocks if block.startswith("\n#") or chance.random() < 0.8]
        for _ in range(chance.randrange(4)):
            blocks.insert(chance.randint(0, len(blocks)), chance.choice(forms).format(next(numbers)))
        return blocks

    def memories(text):
        return sorted(one.id for one in parse(text, "", Place("global/notes"), datetime.now(UTC)).records)

    for _ in range(300):
        base = [*changed([]), "\n## Never\n\n", *changed([]), *changed([])]
        versions = ["".join(blocks) for blocks in (base, changed(base), changed(base))]
        old, ours, theirs = (set(memories(text)) for text in versions)

        result = merged(*(text.encode() for text in versions)).decode()

        assert memories(result) == sorted((ours & theirs) | ((ours | theirs) - old)), (versions, result)


def test_a_stashed_edit_comes_back_after_another_change_on_the_same_commit(project, memory, git):
    first, second = (memory.workspace_add(text, kind=kind).memory.id for text, kind in (("A", "rule"), ("B", "bug")))
    git(project, "add", "-A")
    git(project, "commit", "-m", "Memory")
    memory.edit(first, text="A, edited")
    git(project, "stash", "-u")
    memory.forget(second)

    git(project, "stash", "pop")

    assert [one.text for one in memory.list().memories] == ["A, edited"]
