"""Search by meaning, with the real model."""

import os
import sqlite3
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError, UsageError
from mematrix.search.meaning import cache_path
from mematrix.search.model import files
from mematrix.search.model.encoder import Encoder
from mematrix.search.model.tokenizer import token_ids

ROLLBACK = "To roll back, re-run the pipeline of the previous tag"
NOTES = [
    ROLLBACK,
    "猫粮放在厨房左边的柜子里",
    "Invoices are rounded half up, to whole cents",
    "Lunch orders close at eleven",
    "The office printer needs a badge",
]


@pytest.fixture
def notes(memory):
    memory.remember_batch(({"text": text} for text in NOTES), kind="fact", force=True)
    return memory


def texts(memory, query, **options):
    return [one.text for one in memory.recall(query, **options).memories]


def vector_count():
    with closing(sqlite3.connect(cache_path())) as db:
        return db.execute("SELECT count(*) FROM texts").fetchone()[0]


def test_on_status_and_off(mematrix, notes, model_folder):
    assert "is off" in mematrix("semantic").stdout
    assert texts(notes, "where is the cat's dinner kept") == []

    assert "5 memories embedded" in mematrix("semantic", "on", "--model", model_folder).stdout

    assert mematrix.texts("recall", "where is the cat's dinner kept")[0] == NOTES[1]
    assert (notes.semantic().on, notes.semantic().embedded, notes.semantic().waiting) == (True, 5, 0)
    assert not notes.semantic("off").on
    assert texts(notes, "where is the cat's dinner kept") == []


def test_a_folder_that_is_not_the_model_is_refused(memory, tmp_path):
    with pytest.raises(UsageError, match="is missing"):
        memory.semantic("on", model=tmp_path)
    (tmp_path / files.WEIGHTS).write_bytes(b"something else")
    with pytest.raises(UsageError, match="not the file"):
        memory.semantic("on", model=tmp_path)
    assert not memory.semantic().on


def test_a_download_sends_no_token_and_leaves_no_partial_file(mematrix):
    requests = []

    class Mirror(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(str(self.headers))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"not the model")

    folder = Path(files.model_folder())
    folder.mkdir(parents=True)
    (folder / "model.safetensors.1.partial").write_text("half")
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever).start()
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_TOKEN": "made-up", "HF_HUB_OFFLINE": "0"}
        try:
            done = mematrix("semantic", "on", code=1, env=env | {"no_proxy": "127.0.0.1"})
        finally:
            server.shutdown()

    assert "does not match its checksum" in done.stderr
    assert requests and "made-up" not in "".join(requests)
    assert not list(folder.iterdir())


def test_a_download_that_cannot_happen_leaves_it_off(mematrix):
    done = mematrix("semantic", "on", code=1, env={"HF_HUB_OFFLINE": "1"})

    assert "Could not download" in done.stderr
    assert "--model FOLDER" in done.stderr
    assert not files.is_on()


@pytest.mark.parametrize("query", ["how do I undo a bad release", "发布出问题了怎么撤回"])
def test_a_memory_is_found_in_other_words_and_languages(meaning, notes, query):
    assert texts(notes, query)[0] == ROLLBACK


def test_results_say_how_well_they_match(meaning, notes):
    assert notes.recall("office printer").memories[0].match == "strong"
    assert {one.match for one in notes.recall("when is the office party").memories} == {"weak"}


def test_exact_spellings_come_before_near_meanings(meaning, memory):
    long = "Quarterly tidy-up of the warehouse, the rota and the plants, during which we also met "
    wanted = {query: long + query for query in ("load_user_prefs", "src/db/pool.py", "connection refused by peer")}
    rivals = ["load user prefs", "load_user_prefs_v2", "The db pool is in src", "The peer refused the connection"]
    memory.remember_batch(({"text": text} for text in (*wanted.values(), *rivals)), kind="fact", force=True)

    assert {query: texts(memory, query)[0] for query in wanted} == wanted


def test_filters_and_periods_hold_for_meaning_too(meaning, notes):
    notes.remember("Reverted the broken deployment", date="yesterday", tags="ops")

    assert texts(notes, "how do I undo a bad release", tags="ops") == ["Reverted the broken deployment"]
    assert "Reverted the broken deployment" not in texts(notes, "how do I undo a bad release", kind="fact")
    assert texts(notes, "which release was undone yesterday")[0] == "Reverted the broken deployment"


def test_a_forgotten_memory_is_not_found_and_an_edit_by_hand_is(meaning, notes):
    found = notes.recall("how do I undo a bad release").memories[0]
    path = Path(found.path)
    path.write_bytes(path.read_bytes().replace(b"Lunch orders close at eleven", b"The boiler is serviced each autumn"))
    notes.forget(found.id)

    assert ROLLBACK not in texts(notes, "how do I undo a bad release")
    assert texts(notes, "暖气什么时候检修")[0] == "The boiler is serviced each autumn"


def test_one_command_embeds_only_so_many_and_keywords_find_the_rest(meaning, memory):
    lines = ["The zebra crossing was repainted", *(f"Item {n}" for n in range(120))]
    memory.remember_batch(({"text": text} for text in lines), to="global/items", force=True)

    assert texts(memory, "zebra")[0] == lines[0]
    assert 0 < memory.semantic().waiting < len(lines)
    assert texts(memory, "zebra")[0] == lines[0]
    assert memory.semantic().waiting == 0


def test_on_covers_every_known_project(meaning, notes, tmp_path, git):
    git(tmp_path, "init", "blog")
    with Mematrix(cwd=tmp_path / "blog") as blog:
        blog.workspace_init()
        blog.remember("Drafts are kept in a branch", kind="convention")

        notes.semantic("on")

        assert (blog.semantic().embedded, blog.semantic().waiting) == (len(NOTES) + 1, 0)


def test_a_prompt_has_a_backlog_worked_off_in_the_background(meaning, memory, mematrix):
    memory.remember_batch(({"text": f"Item {n}"} for n in range(40)), to="global/items", force=True)

    mematrix("hook", "claude-code", stdin='{"hook_event_name": "UserPromptSubmit", "prompt": "sort the items"}')

    give_up = time.monotonic() + 90
    while memory.semantic().waiting and time.monotonic() < give_up:
        time.sleep(0.2)
    assert memory.semantic().embedded == 40


def test_an_interrupted_run_goes_on_where_it_stopped(meaning, memory):
    memory.remember_batch(({"text": f"Item {n}"} for n in range(80)), to="global/items", force=True)
    totals = []

    def interrupt_once(label, done, total):
        totals.append(total)
        if len(totals) == 1:
            raise KeyboardInterrupt

    with Mematrix(progress=interrupt_once) as other:
        with pytest.raises(KeyboardInterrupt):
            other.semantic("on")
        assert 0 < other.semantic().embedded < 80
        assert other.semantic("on").embedded == 80
    assert totals[0] == 80 > totals[1]


def test_vectors_outlive_the_index_and_a_move_to_another_file(meaning, notes, store):
    texts(notes, "anything")
    notes.close()
    for path in Path(cache_path()).parent.glob("index-*"):
        path.unlink()
    path = Path(notes.list().memories[0].path)
    path.rename(path.with_name("moved.md"))

    assert (notes.semantic().embedded, notes.semantic().waiting) == (5, 0)


def test_purge_erases_the_vector_and_those_of_earlier_wordings_even_when_off(meaning, notes):
    found = notes.recall("how do I undo a bad release").memories[0]
    before = Path(cache_path()).read_bytes()
    with closing(sqlite3.connect(cache_path())) as db:
        (blob,) = db.execute("SELECT vectors FROM blobs").fetchone()
    vectors = [blob[start : start + len(blob) // 5] for start in range(0, len(blob), len(blob) // 5)]
    path = Path(found.path)
    path.write_bytes(path.read_bytes().replace(b"previous tag", b"last good tag"))
    texts(notes, "anything")
    notes.semantic("off")

    notes.forget(found.id, purge=True)

    after = Path(cache_path()).read_bytes()
    assert (sum(one in before for one in vectors), sum(one in after for one in vectors)) == (5, 4)
    assert vector_count() == 4
    Path(files.switch_path()).touch()
    assert texts(notes, "where is the cat's dinner kept")[0] == NOTES[1]


@pytest.mark.parametrize("name", [files.WEIGHTS, files.LAYERS, files.PIECES])
@pytest.mark.parametrize("content", [None, b"cut short"])
def test_a_missing_or_damaged_model_means_keywords_and_one_warning(meaning, notes, name, content):
    (meaning / name).unlink()
    if content:
        (meaning / name).write_bytes(content)

    assert texts(notes, "printer") == [NOTES[4]]
    assert [name in one and "semantic on" in one for one in notes.warnings] == [True]
    assert notes.remember("The scanner needs none").outcome == "added"
    assert name in notes.semantic().problem


def test_damage_that_keeps_the_files_time_is_survived_and_mended_offline(meaning, notes):
    (meaning / files.PIECES).unlink()
    (meaning / files.PIECES).write_bytes(b"x" * 5000)
    os.utime(meaning / files.PIECES, (files.CHECKED_AT, files.CHECKED_AT))

    assert texts(notes, "printer") == [NOTES[4]]
    assert len(notes.warnings) == 1

    assert notes.semantic("on").problem is None
    assert texts(notes, "how do I undo a bad release")[0] == ROLLBACK


def test_a_damaged_cache_of_vectors_is_made_again(meaning, notes):
    texts(notes, "anything")
    Path(cache_path()).write_bytes(b"not a database" * 1000)

    assert texts(notes, "how do I undo a bad release")[0] == ROLLBACK
    assert notes.warnings == ()


def test_a_cache_that_cannot_be_opened_means_keywords(meaning, notes):
    Path(cache_path()).mkdir()

    assert texts(notes, "printer") == [NOTES[4]]
    assert len(notes.warnings) == 1
    with pytest.raises(MematrixError, match="vectors-"):
        notes.semantic("on")


def test_a_change_of_mind_is_related_but_never_skipped(meaning, notes):
    result = notes.remember("午饭现在十点半就截止下单了", kind="fact")

    assert (result.outcome, result.related[0].text) == ("added", NOTES[3])
    assert notes.remember("Lunch orders shut at eleven", kind="fact").outcome == "added"


def test_the_briefing_and_the_session_hook_never_load_the_model(meaning, notes, mematrix):
    for args in (["recall"], ["hook", "codex"]):
        done = mematrix(*args, stdin="{}", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert "printer" in done.stdout
        assert "numpy" not in done.stderr


AWKWARD = ["全角ＡＢＣ～（括号）…… ①", "Two\nlines,\tand  spaces", "🚀 café 𠮷", "getUserPrefs(x)=>src/a_b.py", *NOTES]


def test_the_small_tokenizer_splits_as_the_whole_one_does(model_folder):
    from tokenizers import Tokenizer

    whole = Tokenizer.from_file(str(model_folder / files.TOKENIZER)).compile()

    for text in AWKWARD:
        assert token_ids(str(model_folder / files.PIECES), [text]) == [list(whole.encode(text).ids)]


def test_a_vector_does_not_depend_on_the_texts_beside_it(model_folder):
    encoder = Encoder(str(model_folder))
    some = [*AWKWARD[:3], "", "\ud800\0</s>", "long " * 5000]

    for text, vector in zip(some[:-1], encoder.embed(some), strict=False):
        assert vector @ encoder.embed([text])[0] == pytest.approx(1, abs=1e-4)


def test_what_a_memory_is_needed_for_is_embedded_and_purged_with_it(meaning, notes):
    saved = notes.remember("Ask Zoltan", kind="fact", needed_for="the heating has stopped, a radiator leaks").memory

    assert texts(notes, "暖气坏了")[0] == "Ask Zoltan"
    notes.forget(saved.id, purge=True)
    assert vector_count() == len(NOTES)


@pytest.mark.parametrize("with_model", [False, True])
def test_memories_that_are_needed_for_the_same_task_are_not_paired(request, memory, with_model):
    if with_model:
        request.getfixturevalue("meaning")
    task = "publishing a new release of the Android app with Gradle; 发布安卓新版本"
    memory.remember("Zoltan has the keys", kind="fact", needed_for=task)

    assert not memory.remember("Never on a Friday", kind="rule", needed_for=task).related
    assert not memory.remember("Publishing a new release of the Android app takes an hour", kind="fact").related
    assert not memory.review().findings
