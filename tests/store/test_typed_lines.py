"""Lines that people copy, reword and type into their files."""

import shutil
from contextlib import closing

import pytest

from mematrix.features.caller import Caller
from mematrix.features.review.choices import decide
from mematrix.features.review.finding import find
from mematrix.store.disk.folders import cache_folder
from mematrix.store.markdown.entries import checksum

PNPM = "I use pnpm for Node projects"


def append(path, *lines):
    with path.open("ab") as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def last_line(path):
    return path.read_text("utf-8").splitlines()[-1]


def said(memory):
    return sorted((one.key, one.text) if one.key else (one.text,) for one in memory.list().memories)


@pytest.fixture(
    params=[("preferences", "I use uv for Python projects"), ("technical", "回答要简短，不要客套")],
    ids=["another-file", "other-words"],
)
def copied(request, memory, store):
    """A memory, and the one that was made by copying its line and rewording it."""
    topic, text = request.param
    original = memory.remember(PNPM, to="technical").memory
    append(store / f"global/{topic}.md", last_line(store / "global/technical.md").replace(PNPM, text))
    [copy] = [one for one in memory.list().memories if one.text == text]
    return original, copy


def test_a_line_that_was_copied_and_reworded_is_a_second_memory(memory, copied):
    original, copy = copied

    assert (memory.show(original.id).memory.text, memory.show(copy.id).memory.text) == (PNPM, copy.text)
    assert len(memory.warnings) == (copy.path == original.path)
    memory.close()
    shutil.rmtree(cache_folder())
    assert {one.id for one in memory.list().memories} == {original.id, copy.id}
    assert "index" not in {one.check for one in memory.doctor().findings}


@pytest.mark.parametrize("change", ["edit", "forget", "purge"])
@pytest.mark.parametrize("which", [0, 1], ids=["original", "copy"])
def test_changing_either_of_the_two_leaves_the_other(memory, copied, which, change):
    changed, other = copied[which], copied[1 - which]

    if change == "edit":
        memory.edit(changed.id, text="Edited")
    else:
        memory.forget(changed.id, purge=change == "purge")

    assert said(memory) == sorted([(other.text,), *[("Edited",)] * (change == "edit")])


def test_a_line_that_was_moved_and_reworded_keeps_its_id(memory, store, copied):
    original, copy = copied
    path = store / "global/technical.md"
    path.write_bytes(b"".join(line for line in path.read_bytes().splitlines(True) if PNPM.encode() not in line))

    assert [(one.id, one.text) for one in memory.list().memories] == [(original.id, copy.text)]


def test_a_slightly_reworded_line_in_the_same_file_is_an_edit_that_a_merge_doubled(memory, store):
    memory.remember(PNPM, to="technical")
    append(store / "global/technical.md", last_line(store / "global/technical.md").replace("pnpm", "bun"))

    assert said(memory) == [("I use bun for Node projects",)]
    assert "hides this one" in memory.warnings[0]


def test_a_state_that_was_copied_and_given_another_key_is_that_keys_value(project, memory):
    memory.workspace_add("8080", key="port")
    state = project / ".mematrix/state.md"
    append(state, last_line(state).replace("port: 8080", "host: staging"))

    assert said(memory) == [("host", "staging"), ("port", "8080")]


@pytest.fixture(params=["project", "personal"])
def state(request, store):
    """The state file that a key given in a repository goes to."""
    folder = request.getfixturevalue("project" if request.param == "project" else "repo")
    return folder / ".mematrix/state.md" if request.param == "project" else store / "global/state.md"


@pytest.mark.parametrize("line", ["- release: v3", "release: v3", "- release：v3"])
def test_a_typed_value_replaces_its_keys_value_until_the_next_is_given(state, memory, line):
    memory.remember("v2", key="release")
    append(state, line)
    assert said(memory) == [("release", "v3")]

    memory.remember("v4", key="release")
    assert said(memory) == [("release", "v4")]

    append(state, "- release: v5", line)
    assert said(memory) == [("release", "v3")]

    memory.forget(memory.list().memories[0].id)
    assert said(memory) == []


def test_a_typed_value_is_replaced_by_the_first_that_is_given(project, memory):
    append(project / ".mematrix/state.md", "- release: v3")

    memory.workspace_add("v4", key="release")

    assert said(memory) == [("release", "v4")]


def test_typed_lines_that_only_start_alike_hide_nothing(project, memory):
    lines = ["TODO: rotate the keys", "TODO: update the docs", "See https://example.com/status"]
    append(project / ".mematrix/state.md", *(f"- {line}" for line in lines))
    append(project / ".mematrix/notes.md", "- release: soon")
    assert said(memory) == sorted((line,) for line in (*lines, "release: soon"))

    memory.forget(*(one.id for one in memory.list().memories if "TODO" in one.text))

    assert said(memory) == [(lines[2],), ("release: soon",)]


def saved_by_the_first_release(key, value):
    """It names no author, and knows nothing of typed values."""
    fields = f"id=r22artn6 kind=state by=user at=2026-03-01T09:00:00.000+00:00 key={key}"
    return f"- {key}: {value} <!-- mem {fields} sum={checksum(value, '')} -->"


def shown(memory):
    return sorted(": ".join(one) for one in said(memory))


@pytest.fixture(params=["state", "notes"])
def doubt(request, project, memory):
    """A typed value, and a later one that the first release saved below it or in another topic."""
    append(project / ".mematrix/state.md", "- release: v1")
    memory.list()
    append(project / f".mematrix/{request.param}.md", saved_by_the_first_release("release", "v2"))


def test_a_typed_value_does_not_hide_one_that_the_first_release_saved_later(doubt, mematrix, memory):
    mematrix("doctor", "--fix")

    assert shown(memory) == ["release: v1", "release: v2"]
    [finding] = memory.review().findings
    assert (finding.check, finding.memories[1].text) == ("contradiction", "v2")


@pytest.mark.parametrize(("gone", "left"), [(0, "v2"), (1, "v1")])
def test_forgetting_one_of_two_values_that_both_show_leaves_the_other(doubt, memory, gone, left):
    memory.forget(memory.review().findings[0].memories[gone].id)

    assert said(memory) == [("release", left)]


@pytest.mark.parametrize("name", ["replace", "forget"])
def test_a_choice_between_two_values_that_both_show_can_be_undone(doubt, memory, clock, name):
    with closing(Caller(now=clock)) as caller:
        decision = decide(caller, find(caller, caller.view()).found[0], name)
        assert said(memory) == [("release", "v2" if name == "replace" else "v1")]
        decision.undo(caller)

    assert shown(memory) == ["release: v1", "release: v2"]
    assert len(memory.review().findings) == 1


def test_the_next_value_replaces_the_signed_one_and_leaves_the_typed_one_to_review(doubt, memory):
    memory.remember("v4", key="release")

    assert shown(memory) == ["release: v1", "release: v4"]
    assert [one.check for one in memory.review().findings] == ["contradiction"]


def test_a_value_typed_under_another_heading_hides_nothing(state, memory):
    memory.remember("green", key="ci")
    append(state, "## Old values, for reference", "- ci: red since March")
    memory.doctor(fix=True)
    assert shown(memory) == ["ci: green", "ci: red since March"]
    assert [one.check for one in memory.review().findings] == ["contradiction"]

    memory.remember("amber", key="ci")

    assert shown(memory) == ["ci: amber", "ci: red since March"]


def test_a_value_typed_above_a_signed_one_hides_nothing(project, git, memory):
    git(project, "config", "user.name", "Dana")
    memory.remember("v2", key="release")
    path = project / ".mematrix/state.md"
    path.write_bytes(path.read_bytes().replace(b"- release", b"- release: v3\n- release"))

    assert shown(memory) == ["release: v2", "release: v3"]


def test_the_last_of_a_typed_list_does_not_hide_a_later_value(project, git, memory):
    git(project, "config", "user.name", "Dana")
    append(project / ".mematrix/state.md", "- db: pg14", "- db: pg16")
    memory.remember("pg17", key="db")

    memory.forget(next(one.id for one in memory.list().memories if "pg14" in one.text))

    assert shown(memory) == ["db: pg16", "db: pg17"]


def test_review_asks_about_a_value_for_every_project_beside_one_for_this(repo, store, memory):
    memory.remember("x", key="seed")
    append(store / "global/state.md", "- editor: vim")
    memory.remember("helix", key="editor", private=True)

    [finding] = memory.review().findings

    assert [one.text for one in finding.memories] == ["vim", "helix"]
    assert memory.review(dismiss=[one.id for one in finding.memories]).findings == ()
