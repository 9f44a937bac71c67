"""Which memories interrupt a prompt, with the model and without."""

import pytest

from mematrix import Mematrix
from mematrix.features.caller import Caller
from mematrix.search.prompts import for_prompt

PITFALL = "ECONNRESET from the ledger gateway means that its keepalive ran out; lower the pool's idle timeout"
REJECTED = "Tried Elasticsearch for product search and dropped it"
OTHERS = [
    "周五不发布新版本",
    "Prices are stored in cents",
    "Mei owns the invoices",
    "Use pnpm",
    "Staging is reset on Mondays",
]


@pytest.fixture(params=["keywords", "model"])
def given(request, project, memory, clock):
    if request.param == "model":
        request.getfixturevalue("meaning")
    memory.remember(PITFALL, kind="bug")
    memory.remember(REJECTED, kind="rejected")
    memory.remember_batch(({"text": text} for text in OTHERS), kind="convention", force=True)
    memory.recall("anything", track=False)
    caller = Caller(now=clock)
    yield lambda prompt: [record.text for record in for_prompt(caller.view(), prompt)]
    caller.close()


def test_a_warning_comes_when_its_subject_does_and_silence_otherwise(given):
    assert given("let's move product search to Elasticsearch") == [REJECTED]
    for prompt in ("", "ok, go on", "继续", "make the heading of the product page bold", "?!"):
        assert given(prompt) == []


def test_a_note_of_routine_work_does_not_answer_a_routine_prompt(given, memory):
    for text in ("Fixed the failing test in the login page", "Updated the README and fixed a typo", "今天跑了一下测试"):
        memory.remember(text)

    assert [given(prompt) for prompt in ("fix the failing test", "update the README", "跑一下测试")] == [[], [], []]


def test_one_word_of_a_short_prompt_brings_a_warning(given):
    assert given("add Elasticsearch") == [REJECTED]


def test_the_error_is_found_in_the_middle_of_a_megabyte_of_log(given):
    chatter = "".join(f"12:00:{n} worker {n} failed to warm tile {n * 7}, will retry\n" for n in range(9000))
    log = f"what went wrong?\n{chatter}Error: ECONNRESET from ledger gateway (keepalive)\n{chatter}"

    assert given(log) == [PITFALL]
    assert given("x" * 1_000_000) == given("error " * 170_000) == []


def test_other_projects_and_handoffs_never_interrupt(given, memory, clock, tmp_path, git):
    git(tmp_path, "init", "blog")
    with Mematrix(cwd=tmp_path / "blog", now=clock) as blog:
        blog.remember("Hugo shortcodes break inside Markdown tables", kind="bug")
    memory.handoff("Put the Hugo shortcodes inside Markdown tables")

    assert given("why do Hugo shortcodes break inside Markdown tables?") == []


def test_a_bare_acknowledgement_brings_nothing(given, memory):
    memory.remember("优惠券过期以后还可以继续使用三天", kind="decision")
    memory.remember("'Locked, try again' from the scheduler means that two are running", kind="bug")

    assert [given(prompt) for prompt in ("好的，继续吧", "可以", "繼續", "Try again.", "yes please")] == [[]] * 5
    assert given("ok, go on and move product search to Elasticsearch") == [REJECTED]


def test_only_what_the_person_wrote_is_searched(given):
    notice = "<system-reminder>The user opened notes on product search with Elasticsearch.</system-reminder>"
    log = "12:00:01 INFO product search: Elasticsearch is up\n[INFO] ledger gateway keepalive, pool idle timeout 30\n"

    assert given(notice) == given(f"{notice}\nmake the heading bold") == given(f"tidy this up\n{log}") == []
    assert given(f"why?\n{log}12:00:02 ERROR ECONNRESET from the ledger gateway") == [PITFALL]


def test_what_a_memory_is_needed_for_brings_it(given, memory):
    memory.remember("Run `kamal rollback <sha>`", kind="convention", needed_for="undoing a bad release; 退版、撤回上线")

    assert given("help me undo this bad release") == given("撤回上线，马上退版") == ["Run `kamal rollback <sha>`"]


def test_a_short_question_brings_the_memory_that_has_all_of_it(given):
    assert given("what about invoices?") == ["Mei owns the invoices"]


def test_a_short_prompt_that_has_a_whole_phrase_of_needed_for_brings_the_memory(given, memory):
    rollback = memory.remember("rollback = `kamal rollback <sha>`", needed_for="undoing a bad release; 退版").memory

    for prompt in ("请退版", "帮我退版一下", "现在需要退版"):
        assert given(prompt)[0] == rollback.text
