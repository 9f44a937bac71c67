import json
import os
import stat
from pathlib import Path

import pytest

from mematrix import MematrixError, UsageError


def place(result):
    return f"{result.memory.scope}/{result.memory.topic}".replace("/2026-03-02", "")


def test_the_first_remember_needs_no_setup(mematrix, store):
    said = mematrix("remember", "I prefer tabs").stdout

    assert "Saved to global/preferences" in said
    assert "- I prefer tabs <!-- mem id=" in (store / "global/preferences.md").read_text()
    assert "format 1" in (store / "README.md").read_text()
    assert os.name == "nt" or stat.S_IMODE(store.stat().st_mode) == 0o700  # Windows has no modes


def test_the_json_has_the_promised_keys_and_points_at_the_line(mematrix):
    result = mematrix.json("remember", "我用 pnpm", "--reason", "快", "--tag", "tools", "--tag", "node")

    memory = result["memory"]
    promised = "id text reason kind key tags scope topic path line source created updated confidence stale"
    assert set(promised.split()) <= set(memory)
    assert (result["outcome"], result["related"]) == ("added", [])
    assert (memory["tags"], memory["confidence"], memory["source"]) == (["tools", "node"], 0.8, "user")
    assert Path(memory["path"]).read_text().splitlines()[memory["line"] - 1].startswith("- 我用 pnpm — Why: 快 <!--")


@pytest.mark.parametrize(
    ("kind", "in_workspace", "elsewhere"),
    [
        ("rule", "project/conventions", "global/preferences"),
        ("convention", "project/conventions", "global/preferences"),
        ("decision", "project/architecture", "timeline"),
        ("rejected", "project/architecture", "timeline"),
        ("bug", "project/troubleshooting", "timeline"),
        ("fact", "global/notes", "global/notes"),
        ("preference", "global/preferences", "global/preferences"),
        ("note", "timeline", "timeline"),
    ],
)
def test_the_kind_decides_the_place(repo, memory, kind, in_workspace, elsewhere):
    assert place(memory.remember("The API is slow", kind=kind, dry_run=True)) == elsewhere
    memory.workspace_init()
    assert place(memory.remember("The API is slow", kind=kind)) == in_workspace


def test_a_topic_implies_its_kind_and_workspace_add_always_writes_to_the_project(project, memory):
    assert memory.remember("Chose gRPC", to="architecture").memory.kind == "decision"
    assert place(memory.remember("I live in Taipei", kind="fact")) == "global/profile"
    assert place(memory.workspace_add("I prefer tabs")) == "project/notes"
    assert place(memory.workspace_add("Tabs here", kind="preference")) == "project/notes"
    assert place(memory.remember("Staging is at 10.0.0.2", to="project/运维")) == "project/运维"
    with pytest.raises(UsageError, match="personal"):
        memory.workspace_add("x", to="profile")


def test_hints_say_when_a_memory_will_not_last_or_be_shared(repo, memory):
    assert "--everywhere" in memory.remember("Never deploy on Fridays").hint
    assert "workspace init" in memory.remember("Chose gRPC", kind="decision").hint
    assert "workspace init" in memory.remember("The API is on port 8080", kind="fact").hint
    assert "future" in memory.remember("Launch", date="2030-01-01").hint
    assert "30 days" in memory.remember("Fixed the login").hint
    assert memory.remember("I prefer tabs").hint is None


@pytest.mark.parametrize(
    ("args", "code", "remedy"),
    [
        ([""], 2, "empty"),
        (["x", "--kind", "idea"], 2, "rule, convention"),
        (["x", "--kind", "state"], 2, "--key"),
        (["x", "--kind", "rule", "--key", "k"], 2, "Only a state"),
        (["x", "--to", "global/../../x"], 2, "global/NAME"),
        (["x", "--to", "project/README"], 2, "global/NAME"),
        (["x", "--to", "architecture"], 1, "workspace init"),
        (["x", "--date", "03/04/2026"], 2, "ambiguous"),
        (["x", "--file", "a.py"], 2, "a file of this project"),
        (["x", "--replaces", "zzzz"], 1, "No memory"),
        pytest.param(
            ["x" * 65537],
            2,
            "64 KiB",
            marks=pytest.mark.skipif(os.name == "nt", reason="Windows' command line is shorter"),
        ),
    ],
)
def test_bad_input_names_a_remedy_and_makes_no_store(mematrix, store, args, code, remedy):
    assert remedy in mematrix("remember", *args, code=code).stderr
    assert not store.exists()


def test_the_source_is_the_flag_then_the_variable_then_the_agent(mematrix):
    def source(*args, **env):
        return mematrix.json("remember", "x", "--dry-run", *args, env=env)["memory"]["source"]

    assert source(CLAUDECODE="1") == "claude-code"
    assert source(CLAUDECODE="1", MEMATRIX_SOURCE="ci") == "ci"
    assert source("--source", "Lin Wei", MEMATRIX_SOURCE="ci") == "Lin Wei"


def test_a_backdated_note_goes_to_its_own_day(memory, store):
    saved = memory.remember("Shipped v1", date="2025年7月13日").memory

    assert Path(saved.path) == store / "timeline/2025-07-13.md"
    assert (saved.created[:10], saved.updated[:10]) == ("2025-07-13", "2026-03-02")


def test_a_dry_run_writes_nothing(mematrix, home):
    assert "Would save to" in mematrix("remember", "I prefer tabs", "--dry-run").stdout
    assert not list(home.iterdir())


def test_stdin_keeps_its_lines(mematrix):
    snippet = "Reset the database:\n\n```sh\nmake reset\n```"
    mematrix("remember", "-", stdin=snippet + "\n")

    assert mematrix.texts("recall", "reset") == [snippet]


def test_a_new_reason_or_tag_joins_the_stored_memory(memory):
    first = memory.remember("I use pnpm", reason="it is fast", source="codex").memory

    result = memory.remember("I use pnpm.", reason="it saves disk", tags=["tools"], source="cursor")

    assert (result.outcome, result.memory.id, result.memory.source) == ("merged", first.id, "codex")
    assert (result.memory.reason, result.memory.tags) == ("it is fast; it saves disk", ("tools",))
    assert memory.remember("I use pnpm", reason="It is fast", tags="Tools").outcome == "duplicate"
    assert memory.remember("I use pnpm", force=True).outcome == "added"


def test_a_twin_counts_only_if_it_lasts_as_long_and_reaches_the_same_readers(project, memory, clock):
    def outcome(**options):
        return memory.remember("Use gRPC between services", **options).outcome

    assert [outcome(kind="note"), outcome(kind="note")] == ["added", "duplicate"]
    clock.advance(days=1)
    assert outcome(kind="note") == "added"
    assert outcome(to="technical", expires="7d") == "added"
    assert outcome(to="technical") == "added"
    assert outcome(kind="decision") == "added"
    assert outcome(kind="rejected") == "added"
    assert outcome(kind="rule") == "added"
    assert outcome(kind="convention") == "duplicate"
    clock.advance(days=1)
    assert outcome() == "duplicate"


def test_a_line_pasted_from_recall_is_a_duplicate(project, mematrix):
    mematrix("remember", "Serve app/[slug]/page.tsx", "--kind", "decision", "--reason", "SEO", "--tag", "web")
    mematrix("remember", "8080", "--key", "port")
    lines = [line for line in mematrix("recall").stdout.splitlines() if line.startswith("- ")]

    assert [mematrix.json("remember", line)["outcome"] for line in lines] == ["duplicate", "duplicate"]
    assert mematrix.json("remember", lines[0].replace("8080 ", "8081 "))["outcome"] == "added"


@pytest.mark.parametrize(
    ("stored", "new", "options"),
    [
        ("Chose Postgres over SQLite", "Chose SQLite over Postgres", {"kind": "decision"}),
        ("我喜欢深色主题", "我用 VS Code Dark+", {}),
        ("我用 VS Code Dark+", "我喜欢深色主题", {}),
        ("port is 8080", "port is 8081", {}),
        ("我用 pnpm", "我不用 pnpm", {}),
        ("我用 pnpm", "I use npm", {}),
        ("周五要发布", "周五不要发布", {}),
    ],
)
def test_a_near_twin_is_saved_and_listed_as_related(memory, stored, new, options):
    for other in ("My name is Lin", "Fixed the flaky login test", "今天开了周会", stored):
        memory.remember(other, **options)

    result = memory.remember(new, **options)

    assert (result.outcome, [one.text for one in result.related]) == ("added", [stored])


def test_a_batch_gives_a_result_a_line_and_each_line_sees_those_before(mematrix):
    lines = [
        {"text": "我用 pnpm"},
        {"text": "包管理器: pnpm", "tags": ["node"], "everywhere": True},
        {"text": "我用 pnpm"},
        {"text": "8080", "key": "port"},
        {"text": "8080", "key": "port", "reason": "default"},
        {"text": "8081", "key": "port"},
        {"text": "我用 pnpm", "force": True, "date": "yesterday", "source": "codex"},
    ]
    printed = mematrix("remember", "--batch", "-", "--json", stdin="\n\n".join(map(json.dumps, lines))).stdout

    results = [json.loads(line) for line in printed.splitlines()]
    assert [one["outcome"] for one in results] == [
        "added",
        "merged",
        "duplicate",
        "added",
        "merged",
        "replaced",
        "added",
    ]
    assert results[6]["related"] == []
    assert sorted(mematrix.texts("list")) == ["8081", "我用 pnpm", "我用 pnpm"]
    assert mematrix.texts("list", "--archived") == ["8080"]


@pytest.mark.parametrize(
    "bad", ["not json", "[1]", '{"text": 5}', '{"text": "x", "knd": "rule"}', '{"text": "x", "date": "never"}']
)
def test_a_bad_batch_line_is_named_before_anything_is_written(memory, store, bad):
    with pytest.raises(MematrixError, match="line 3"):
        memory.remember_batch(['{"text": "fine"}', "", bad])
    assert not store.exists()


def test_a_newer_format_is_read_but_not_written(memory, store):
    memory.remember("I prefer tabs")
    readme = store / "README.md"
    readme.write_text(readme.read_text().replace("format 1", "format 2"))

    with pytest.raises(MematrixError, match="Upgrade"):
        memory.remember("I prefer spaces")
    assert [one.text for one in memory.recall().memories] == ["I prefer tabs"]


def test_unknown_comment_fields_survive_a_change(memory, store):
    saved = memory.remember("I prefer tabs").memory
    path = Path(saved.path)
    path.write_text(path.read_text().replace(" sum=", ' mood="very sure" sum='))

    memory.edit(saved.id, text="I prefer wide tabs")

    assert 'mood="very sure"' in path.read_text()


@pytest.mark.parametrize(("stored", "new"), [("I prefer pnpm", "I prefer tea"), ("Never deploy", "Never force-push")])
def test_a_shared_verb_alone_does_not_make_memories_related(memory, stored, new):
    memory.remember(stored, to="preferences")
    assert memory.remember(new, to="preferences").related == ()


def test_a_state_shows_its_key_in_the_file_and_the_same_key_elsewhere_as_related(repo, memory):
    memory.remember("migration: half done", key="migration")
    memory.workspace_init()

    result = memory.workspace_add("done", key="migration")

    assert "- migration: done <!--" in Path(result.memory.path).read_text()
    assert (result.memory.text, [one.text for one in result.related]) == ("done", ["migration: half done"])


def test_a_long_batch_is_checked_whole_and_saved_in_parts(memory, monkeypatch):
    monkeypatch.setattr("mematrix.features.memories.batch.PART_LINES", 2)
    lines = [{"text": text} for text in ("a", "b", "c", "a", "d")]
    with pytest.raises(UsageError, match="line 6"):
        memory.remember_batch([*lines, {"text": ""}])
    assert memory.list().memories == ()
    assert [one.outcome for one in memory.remember_batch(lines)] == ["added", "added", "added", "duplicate", "added"]
