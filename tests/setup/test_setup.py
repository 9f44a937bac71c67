"""The setup interview, through the real command."""

import os
import shutil
import signal
import subprocess
import sys
import tomllib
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
    answers = lines("Lin", "backend engineer", "", "go", "gin", "none", "Zed", "", "", "", "Never force-push")

    done = mematrix("setup", stdin=answers)

    assert "(Go / Python / Java…)" in done.stdout
    assert "Which framework or libraries do you use with Go? (Gin" in done.stdout
    assert {(memory["topic"], memory["kind"], memory["text"]) for memory in mematrix.json("list")["memories"]} == {
        ("profile", "fact", "What to call me: Lin"),
        ("profile", "fact", "My role: backend engineer"),
        ("technical", "fact", "My programming languages: go"),
        ("technical", "fact", "My framework or libraries for Go: gin"),
        ("technical", "fact", "My database: none"),
        ("preferences", "preference", "My editor: Zed"),
        ("preferences", "rule", "A rule for my agents: Never force-push"),
    }


def test_a_chinese_interview_goes_on_in_chinese(mematrix):
    mematrix("setup", "--lang", "zh", stdin=lines("小林", "后端", "", "Go"))

    done = mematrix("setup", stdin=lines("", "Gin"))

    assert "称呼" not in done.stdout
    assert mematrix.texts("list") == [
        "对我的称呼：小林",
        "我的角色：后端",
        "我的编程语言：Go",
        "我写 Go 用的框架或库：Gin",
    ]


def test_the_systems_language_is_the_default(mematrix):
    assert mematrix.json("setup", "--status", env={"LANG": "zh_TW.UTF-8"})["lang"] == "zh"


@pytest.mark.parametrize(
    ("args", "locale", "saved"),
    [([], "zh_CN.UTF-8", "zh-Hans"), (["--lang", "zh"], "zh_HK", "zh-Hant"), (["--lang", "en"], "zh_CN", "en")],
)
def test_the_language_is_saved_beside_the_users_own_settings(mematrix, store, args, locale, saved):
    store.mkdir()
    own = "\ufeff# 我的设置\r\n[hook]\r\nfiles = false\r\n"
    (store / "config.toml").write_bytes(own.encode())

    mematrix("setup", *args, env={"LANG": locale})

    written = (store / "config.toml").read_bytes().decode()
    assert tomllib.loads(written[1:]) == {"language": saved, "hook": {"files": False}}
    assert "# 我的设置\r\n" in written


def test_english_is_not_saved_unless_it_is_chosen(mematrix, store):
    mematrix("setup")

    assert not (store / "config.toml").exists()


def test_an_unknown_language_is_refused_before_anything_is_made(mematrix, store):
    assert "en, zh-Hans, zh-Hant" in mematrix("setup", "--lang", "fr", code=2).stderr
    assert not store.exists()


def test_a_finished_interview_asks_nothing_more(mematrix, memory):
    while question := memory.setup().next:
        memory.setup_answer(question.id, f"Something for {question.id}")

    done = mematrix("setup", stdin=lines("Lin"))

    assert done.stdout.startswith("Every question is answered")
    assert "What to call me: Lin" not in mematrix.texts("list")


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
    assert mematrix.texts("list") == ["My role: designer"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_answers_are_read_as_windows_saves_them(mematrix, encoding):
    answers = "叫我小林就可以\r\n后端工程师".encode(encoding)

    subprocess.run([*COMMAND, "--lang", "zh"], input=answers, capture_output=True, check=True, timeout=60)

    assert mematrix.texts("list") == ["对我的称呼：叫我小林就可以", "我的角色：后端工程师"]


def test_current_work_is_dated_and_is_asked_for_again_once_it_has_expired():
    with Mematrix(now=lambda: datetime(2026, 3, 2, 12, tzinfo=UTC)) as memory:
        assert memory.setup().remaining[-1].save["expires"] == "30d"
        saved = memory.setup_answer("current", "I'm rebuilding the checkout")
        assert saved.memory.text == "What I am working on, as of 2026-03-02: I'm rebuilding the checkout"
        assert "current" not in open_ids(memory.setup())

    with Mematrix(now=lambda: datetime(2026, 4, 2, 12, tzinfo=UTC)) as memory:
        assert not memory.recall().memories
        assert "current" in open_ids(memory.setup())


def test_it_explains_takes_back_sums_up_and_offers_what_applies(mematrix, home):
    (home / ".claude").mkdir()
    (home / ".claude" / "CLAUDE.md").write_text("- Run the linter\n", encoding="utf-8")

    shown = mematrix("setup", stdin=lines("Lim", "undo", "Lin", "what do you mean?", "quit", "backend")).stdout

    assert mematrix.texts("list") == ["What to call me: Lin"]
    assert "Your job, or what you do" in shown
    assert " 1. What to call me: Lin\n" in shown
    assert "mematrix import" in shown
    assert "mematrix install" in shown
    assert "semantic" not in shown
    assert [path.name for path in (home / ".claude").iterdir()] == ["CLAUDE.md"]


@posix_only
def test_at_a_terminal_a_question_back_is_asked_again_and_the_summary_can_be_corrected(mematrix):
    keyboard, terminal = os.openpty()
    os.write(keyboard, lines("why do you ask?", "Lin", "chef", "quit", "keep 1", "2", "").encode())

    subprocess.run(COMMAND, stdin=terminal, capture_output=True, check=True, timeout=60)

    os.close(keyboard)
    os.close(terminal)
    assert mematrix.texts("list") == ["What to call me: Lin"]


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
    assert mematrix.texts("list") == ["What to call me: Lin"]


def test_undo_after_a_skip_goes_back_to_the_skipped_question_and_forgets_nothing(mematrix):
    mematrix("setup", stdin=lines("Lin", "", "undo", "chef", "undo", "chef"))

    assert mematrix.texts("list") == ["What to call me: Lin", "My role: chef"]


def test_a_workspace_is_offered_only_where_an_import_needs_one(mematrix, project):
    shutil.rmtree(project / ".mematrix")
    assert "workspace init" not in mematrix("setup").stdout

    (project / "CLAUDE.md").write_text("- Run the linter\n", encoding="utf-8")
    shown = mematrix("setup").stdout
    assert shown.index("mematrix workspace init") < shown.index("mematrix import")
    assert not (project / ".mematrix").exists()

    mematrix("workspace", "init")
    assert "workspace init" not in mematrix("setup").stdout
