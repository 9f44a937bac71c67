"""The setup interview, through the real command."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from mematrix import Mematrix, SecretError, UsageError

COMMAND = [sys.executable, "-m", "mematrix", "setup"]
SECRET = "DB_PASSWORD=" + "made-up-Value-123"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


def lines(*answers):
    return "".join(f"{answer}\n" for answer in answers)


def open_ids(state):
    return [question.id for question in state.remaining]


def test_with_no_input_it_lays_out_the_store(mematrix, store):
    done = mematrix("setup")

    assert {path.name for path in (store / "global").iterdir()} == {"profile.md", "technical.md", "preferences.md"}
    assert (store / "README.md").is_file()
    assert str(store) in done.stdout
    assert mematrix.texts("list") == []


def test_each_answer_decides_the_next_question_and_lands_in_its_file(mematrix, store):
    answers = lines(
        "Lin", "backend engineer", "", "", "go", "gin", "", "none", "", "", "Zed", "", "", "", "", "Never force-push"
    )

    done = mematrix("setup", stdin=answers)

    assert "Which languages do you use for backend work?" in done.stdout
    assert "Which framework do you use with Go? (Gin" in done.stdout
    assert {(memory["topic"], memory["kind"], memory["text"]) for memory in mematrix.json("list")["memories"]} == {
        ("profile", "fact", "My name is Lin"),
        ("profile", "fact", "My role is backend engineer"),
        ("technical", "fact", "I program in Go"),
        ("technical", "fact", "I use Gin with Go"),
        ("technical", "fact", "I use no database"),
        ("preferences", "preference", "I use Zed as my editor"),
        ("preferences", "rule", "Never force-push"),
    }


def test_a_chinese_interview_goes_on_in_chinese(mematrix):
    mematrix("setup", "--lang", "zh", stdin=lines("小林", "后端", "", "", "Go"))

    done = mematrix("setup", stdin=lines("", "", "Gin"))

    assert "称呼" not in done.stdout
    assert mematrix.texts("list") == ["我叫小林", "我的角色是后端", "我用 Go 编程", "我写 Go 用 Gin"]


def test_the_systems_language_is_the_default(mematrix):
    assert mematrix.json("setup", "--status", env={"LANG": "zh_TW.UTF-8"})["lang"] == "zh"


def test_an_unknown_language_is_refused_before_anything_is_made(mematrix, store):
    assert "en or zh" in mematrix("setup", "--lang", "fr", code=2).stderr
    assert not store.exists()


def test_a_finished_interview_asks_nothing_more(mematrix, memory):
    while question := memory.setup().next:
        memory.setup_answer(question.id, f"Something for {question.id}")

    done = mematrix("setup", stdin=lines("Lin"))

    assert done.stdout.startswith("Every question is answered")
    assert "My name is Lin" not in mematrix.texts("list")


def test_status_creates_nothing_and_tells_an_agent_how_to_go_on(mematrix, home):
    state = mematrix.json("setup", "--status")
    assert (state["exists"], state["known"], state["next"]["id"]) == (False, [], "name")
    assert list(home.iterdir()) == []

    options = state["next"]["command"].rpartition("'")[2].split()
    mematrix("remember", "Friends say Lin", *options)

    state = mematrix.json("setup", "--status")
    assert [(known["id"], known["memories"][0]["text"]) for known in state["known"]] == [("name", "Friends say Lin")]
    assert state["next"]["id"] == "role"
    assert "Friends say Lin" in mematrix("setup", "--status").stdout


def test_the_save_options_fit_remember(memory):
    question = memory.setup().remaining[-1]

    memory.remember("Tests come first", **question.save)

    assert question.id not in open_ids(memory.setup())


def test_with_json_the_questions_go_to_stderr(mematrix):
    assert mematrix.json("setup", stdin=lines("Lin"))["next"]["id"] == "role"


def test_what_was_remembered_or_typed_by_hand_is_not_asked(memory, store):
    memory.remember("My name is Lin")
    memory.remember("我用 pnpm")
    with (store / "global" / "technical.md").open("a", encoding="utf-8") as file:
        file.write("- Language: TypeScript\n")

    state = memory.setup()

    assert {known.id for known in state.known} == {"name", "language", "packages"}
    assert "framework-typescript" in open_ids(state)


def test_a_forgotten_answer_is_asked_for_again(memory):
    saved = memory.setup_answer("language", "Go")
    assert "language" not in open_ids(memory.setup())

    memory.forget(saved.memory.id)

    assert "language" in open_ids(memory.setup())
    assert "framework-go" not in open_ids(memory.setup())


def test_answers_stay_personal_inside_a_project(project, memory):
    assert memory.setup_answer("rule", "Never force-push").memory.scope == "global"
    assert memory.setup_answer("database", "Postgres").memory.scope == "global"


def test_the_library_refuses_a_secret_and_an_unknown_question(memory):
    with pytest.raises(SecretError):
        memory.setup_answer("background", "password: " + "swordfish")
    with pytest.raises(UsageError, match="name, role"):
        memory.setup_answer("shoe-size", "42")


@pytest.mark.parametrize(
    ("refused", "cause"), [(SECRET, "a password"), ("x" * 200_000, "64 KiB")], ids=["secret", "long"]
)
def test_a_refused_line_does_not_end_the_interview_or_shift_the_answers(mematrix, refused, cause):
    done = mematrix("setup", stdin=lines(refused, "designer"), code=1)

    assert cause in done.stderr
    assert refused not in done.stdout + done.stderr
    assert mematrix.texts("list") == ["My role is designer"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_answers_are_read_as_windows_saves_them(mematrix, encoding):
    answers = "我叫小林\r\n后端工程师".encode(encoding)

    subprocess.run([*COMMAND, "--lang", "zh"], input=answers, capture_output=True, check=True, timeout=60)

    assert mematrix.texts("list") == ["我叫小林", "我的角色是后端工程师"]


def test_a_tool_named_in_passing_is_followed_up_at_once_and_never_asked_for(memory):
    memory.setup_answer("name", "老王", "zh")
    memory.setup_answer("role", "后端工程师，做了八年，主要写 go", "zh")
    assert memory.setup().next.id == "framework-go"

    memory.setup_answer("framework-go", "没用框架，就 net/http 加 sqlc")
    memory.setup_answer("database", "Postgres")

    assert not {"field", "background", "language", "orm"} & set(open_ids(memory.setup()))


def test_a_name_or_a_past_job_is_not_taken_for_a_language(memory):
    memory.setup_answer("name", "Julia")
    memory.setup_answer("role", "Manager, I used to write Java")
    assert "language" in open_ids(memory.setup())


def test_the_questions_fit_the_role_but_a_program_may_still_answer_the_others(memory):
    memory.setup_answer("role", "I'm a biology student")
    memory.setup_answer("language", "Python")

    assert not {"field", "tests", "database", "cloud"} & set(open_ids(memory.setup()))
    assert memory.setup_answer("cloud", "AWS").memory.text == "I deploy to AWS"


def test_current_work_is_dated_and_is_asked_for_again_once_it_has_expired():
    with Mematrix(now=lambda: datetime(2026, 3, 2, 12, tzinfo=UTC)) as memory:
        assert memory.setup().remaining[-2].save["expires"] == "30d"
        saved = memory.setup_answer("current", "I'm rebuilding the checkout")
        assert saved.memory.text == "I'm rebuilding the checkout (as of 2026-03-02)"
        assert "current" not in open_ids(memory.setup())

    with Mematrix(now=lambda: datetime(2026, 4, 2, 12, tzinfo=UTC)) as memory:
        assert not memory.recall().memories
        assert "current" in open_ids(memory.setup())


def test_it_explains_takes_back_sums_up_and_offers_what_applies(mematrix, home):
    (home / ".claude").mkdir()
    (home / ".claude" / "CLAUDE.md").write_text("- Run the linter\n", encoding="utf-8")

    shown = mematrix("setup", stdin=lines("Lim", "undo", "Lin", "what do you mean?", "quit", "backend")).stdout

    assert mematrix.texts("list") == ["My name is Lin"]
    assert "Your job, or what you do" in shown
    assert " 1. My name is Lin\n" in shown
    assert "mematrix import" in shown
    assert "mematrix install" in shown
    assert "semantic" not in shown
    assert [path.name for path in (home / ".claude").iterdir()] == ["CLAUDE.md"]


@posix_only
def test_at_a_terminal_a_question_back_is_asked_again_and_the_summary_can_be_corrected(mematrix):
    keyboard, terminal = os.openpty()
    os.write(keyboard, lines("why do you ask?", "Lin", "chef", "quit", "2", "").encode())

    subprocess.run(COMMAND, stdin=terminal, capture_output=True, check=True, timeout=60)

    os.close(keyboard)
    os.close(terminal)
    assert mematrix.texts("list") == ["My name is Lin"]


@posix_only
def test_at_a_terminal_a_secret_is_asked_again_and_ctrl_c_loses_nothing(mematrix):
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        COMMAND,
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        # A test run in the background hands its children an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.write(keyboard, lines(SECRET, "Lin").encode())
        next(line for line in process.stdout if "What is your role?" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stdout.read()
    os.close(keyboard)
    os.close(terminal)

    assert process.returncode == 130
    assert "Every answer so far is saved" in rest
    assert mematrix.texts("list") == ["My name is Lin"]


@pytest.mark.parametrize("answer", ["yes", "是"])
def test_a_bare_yes_is_no_answer(memory, answer):
    assert memory.setup_answer("editor", answer) is None


@pytest.mark.parametrize(
    "reply",
    [
        *("不对，上一条写错了", "这个我不太懂", "等一下", "你指的是哪种", "sorry that last one was wrong", "what for"),
        *("can you skip this", "I have to go now", "I forget", "doesn't apply to me", "give me a second", "换个问题"),
    ],
)
def test_a_remark_about_the_interview_answers_no_question(memory, reply):
    assert [question.id for question in memory.setup().remaining if memory.setup_answer(question.id, reply)] == []


@pytest.mark.parametrize("reply", ["I'm not a programmer", "I don't code", "that's my colleague's job", "这块不归我管"])
def test_a_sentence_that_names_no_tool_is_no_answer_about_one(memory, reply):
    assert memory.setup_answer("database", reply) is None


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("name", "Will"),
        ("language", "go"),
        ("editor", "i use kakoune"),
        ("cloud", "我们自己的机房"),
        ("reply-style", "just answer the question"),
        ("workflow", "ask me"),
        ("rule", "If your last answer was wrong, say so"),
        ("rule", "不懂就问我"),
        ("current", "fixing that last release"),
    ],
)
def test_an_answer_in_small_words_is_still_saved(memory, question, reply):
    assert memory.setup_answer(question, reply)


@pytest.mark.parametrize("correction", ["sorry that last one was wrong", "不对，上一条写错了", "oops, I mistyped"])
def test_a_correction_undoes_a_question_back_explains_and_leaving_ends(mematrix, correction):
    shown = mematrix("setup", stdin=lines("Lim", correction, "Lin", "what for", "I have to go now", "backend")).stdout

    assert mematrix.texts("list") == ["My name is Lin"] and "Your job, or what you do" in shown


@pytest.mark.parametrize(
    "role",
    [
        *("I'm not a programmer", "I'm a nurse, I don't code", "I'm an accountant, not a developer"),
        *("我是护士，不写代码", "我是会计，不是程序员", "I run a bakery and can't code", "开花店的，不懂技术"),
    ],
)
def test_someone_who_does_not_program_is_not_asked_about_servers(memory, role):
    memory.setup_answer("role", role)

    assert not {"database", "cloud"} & set(open_ids(memory.setup()))


@pytest.mark.parametrize(
    ("question", "reply", "other", "is_asked"),
    [
        ("role", "后端工程师，我在上海", "timezone", False),
        ("name", "Lin, based in Berlin", "timezone", False),
        ("role", "engineer, my team is in Berlin", "timezone", True),
        ("language", "Go on a Mac", "system", False),
        ("cloud", "on a Mac", "system", True),
        ("reply-language", "English, keep it short", "reply-style", False),
        ("reply-language", "中文，别啰嗦", "reply-style", False),
        ("role", "engineer, not a frontend developer", "database", True),
        ("rule", "I don't write code comments", "database", True),
        ("role", "I'm a nurse, I don't code", "language", False),
    ],
)
def test_what_was_said_in_passing_is_not_asked(memory, question, reply, other, is_asked):
    assert memory.setup_answer(question, reply)

    assert (other in open_ids(memory.setup())) == is_asked
