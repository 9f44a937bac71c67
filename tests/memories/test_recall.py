import shutil

import pytest

from mematrix import Mematrix, UsageError
from mematrix.store.disk.folders import cache_folder


def texts(result):
    return [memory.text for memory in result.memories]


def test_an_empty_store_says_what_to_do_first_and_stays_unmade(mematrix, home):
    assert "mematrix setup" in mematrix("recall").stdout
    assert mematrix.json("recall", "anything") == {"memories": [], "omitted": 0}
    assert not list(home.iterdir())


def test_the_briefing_is_all_lasting_memory_and_thirty_days(project, memory):
    memory.remember("My name is Lin", date="2020-01-01")
    memory.remember("Chose gRPC", kind="decision", date="2020-01-01")
    memory.remember("Recent", date="30d")
    memory.remember("Old", date="31d")

    assert texts(memory.recall()) == ["My name is Lin", "Chose gRPC", "Recent"]
    assert texts(memory.recall("all")) == texts(memory.recall(all=True)) == [*texts(memory.recall()), "Old"]
    assert texts(memory.recall(since="40d", until="31d", scope="timeline")) == ["Old"]
    assert texts(memory.recall(since="2026-01", until="last month", scope="timeline")) == ["Recent", "Old"]
    assert texts(memory.recall("old")) == ["Old"]


def test_a_line_shows_its_reason_id_signature_and_date(project, memory):
    saved = memory.remember("Chose gRPC", kind="decision", reason="streaming", source="codex").memory

    assert f"- Chose gRPC — Why: streaming [{saved.id} · decision · project/" in (found := memory.recall("gRPC").text)
    assert "from the repository · codex · 2026-03-02]" in found
    assert memory.recall().text.endswith(
        f"- Chose gRPC — Why: streaming [{saved.id}]\n\nTaught by codex, unless marked.\n"
    )


@pytest.mark.parametrize("query", [None, "deploy"])
def test_filters_narrow_the_briefing_and_a_search_alike(project, memory, query):
    memory.remember("deploy a", kind="rule", tags=["ops", "ci"], source="codex")
    memory.remember("deploy b", kind="bug", tags=["ops"])
    memory.remember("deploy c", kind="note", source="codex")

    def found(**filters):
        return sorted(text[-1] for text in texts(memory.recall(query, **filters)))

    assert found(kind=["rule", "note"]) == found(source="Codex") == ["a", "c"]
    assert found(tags="ops") == found(scope="project") == ["a", "b"]
    assert found(tags=["ops", "ci"]) == ["a"]
    assert len(found(limit=2)) == 2


@pytest.mark.parametrize("options", [{"scope": "all"}, {"kind": "idea"}, {"limit": 0}, {"since": "1d", "until": "2d"}])
def test_a_filter_that_makes_no_sense_is_refused(memory, options):
    with pytest.raises(UsageError):
        memory.recall(**options)


@pytest.fixture
def crowded(project, memory):
    kinds = ("rule", "rejected", "preference", "decision", "note")
    lines = [{"text": f"{kind} 第 {n} 条，内容足够长", "kind": kind} for kind in kinds for n in range(40)]
    memory.remember_batch([*lines, {"text": "8080", "key": "port"}], force=True)
    memory.handoff("Finish the migration")
    return memory


@pytest.mark.parametrize("budget", [1, 30, 150, 400, 2000, 9000, 10**6])
def test_a_budget_keeps_whole_memories_and_counts_the_rest(crowded, budget):
    result = crowded.recall(budget=budget)

    assert len(result.text.encode()) <= budget
    assert len(result.memories) + result.omitted == 202
    assert all(memory.text in result.text for memory in result.memories)
    assert all(f"[{memory.id}" in result.text for memory in result.memories)
    assert (f"{result.omitted} " in result.text and "left out" in result.text) == (result.omitted > 0 and budget > 1)


def test_a_budget_favours_rules_but_lets_no_group_crowd_out_the_rest(crowded):
    kept = crowded.recall(budget=3000).memories
    kinds = [memory.kind for memory in kept]

    assert list(dict.fromkeys(kinds)) == ["handoff", "rule", "rejected", "preference", "state", "decision", "note"]
    assert kinds.count("rule") > len(kinds) / 2
    assert kept[-1].text.startswith("note 第 39 条")


def test_a_budget_that_is_just_enough_leaves_nothing_out(crowded):
    whole = crowded.recall()
    assert crowded.recall(budget=len(whole.text.encode()) + 1).omitted == 0


def test_hand_written_markdown_is_memory_at_once(memory, store):
    memory.remember("I prefer tabs")
    (store / "global/infra.md").write_text(
        "# Infra\n\n## Rules for staging\n\n- Reset it nightly\n\nIt has two nodes.\n"
    )

    found = memory.recall("staging").memories

    assert sorted((one.text, one.kind, one.source) for one in found) == [
        ("It has two nodes.", "fact", "manual"),
        ("Reset it nightly", "fact", "manual"),
    ]
    (store / "global/infra.md").unlink()
    assert texts(memory.recall()) == ["I prefer tabs"]


def test_a_copied_store_and_a_deleted_cache_recall_the_same(memory, store, tmp_path, clock):
    memory.remember_batch({"text": f"Fixed bug {n} in the 缓存", "date": f"{n}d"} for n in range(20))
    memory.forget(memory.remember("Wrong 缓存").memory.id)
    with (store / "global/technical.md").open("a") as file:
        file.write("- 缓存用 Redis\n")
    memory.recall("bug 7")

    def seen(instance):
        results = (instance.recall(query, track=False) for query in (None, "cache", "bug"))
        return [[(one.id, one.text, one.created, one.confidence) for one in result.memories] for result in results]

    before = seen(memory)
    shutil.copytree(store, tmp_path / "copy", copy_function=shutil.copy)
    memory.close()
    shutil.rmtree(cache_folder())

    assert seen(memory) == seen(Mematrix(home=tmp_path / "copy", now=clock)) == before


def test_reading_changes_no_markdown_and_leaves_git_clean(project, mematrix, git):
    saved = mematrix.json("workspace", "add", "Chose gRPC")["memory"]
    git(project, "add", "-A")
    git(project, "commit", "-m", "Remember")

    for command in (["recall"], ["recall", "grpc"], ["list"], ["show", saved["id"]], ["stats"], ["workspace"]):
        mematrix(*command)

    assert git(project, "status", "--porcelain") == ""
