"""The interview's table: which questions an answer leads to, and what is saved."""

import pytest

from mematrix.features.setup.table import plain, table
from mematrix.language.vocabulary import vocabulary


def remaining(memory):
    return {question.id: question for question in memory.setup(status=True).remaining}


def known(memory):
    return {question.id for question in memory.setup(status=True).known}


@pytest.mark.parametrize(
    ("answers", "follow_ups"),
    [
        ({"role": "backend engineer", "language": "go", "framework-go": "gin"}, {"framework-go", "database"}),
        ({"role": "後端工程師", "language": "Rust和COBOL"}, {"framework-rust", "database"}),
        (
            {"role": "student", "field": "front-end", "language": "TS, JS", "framework-typescript": "vue."},
            {"field", "framework-typescript", "components", "packages"},
        ),
        ({"name": "Julia", "role": "SRE, I used to write Java"}, {"cloud"}),
    ],
)
def test_a_usual_run_asks_about_a_dozen_questions_with_follow_ups_that_fit(memory, answers, follow_ups):
    for_everyone = set(remaining(memory)) - {"field"}
    asked = []
    while question := memory.setup().next:
        asked.append(question.id)
        assert memory.setup_answer(question.id, answers.get(question.id, "Something"))

    assert set(asked) - for_everyone == follow_ups
    assert 10 <= len(asked) <= 14


@pytest.mark.parametrize(("role", "example"), [("backend engineer", "FastAPI"), ("data scientist", "PyTorch")])
def test_the_examples_fit_the_line_of_work(memory, role, example):
    memory.setup_answer("role", role)
    memory.setup_answer("language", "Python")

    assert remaining(memory)["framework-python"].examples[0] == example


@pytest.mark.parametrize(("lang", "reply"), [("en", "None."), ("zh", "没有")])
def test_someone_who_writes_no_code_is_asked_about_no_tools(memory, lang, reply):
    memory.setup_answer("role", "nurse", lang)
    memory.setup_answer("language", reply, lang)

    assert not {"editor", "database", "cloud", "packages"} & set(remaining(memory))


@pytest.mark.parametrize(
    ("lang", "question", "reply", "saved"),
    [
        ("en", "editor", " anything but Vim ", "My editor: anything but Vim"),
        ("en", "name", "{about} {}", "What to call me: {about} {}"),
        ("en", "name", "Will", "What to call me: Will"),
        ("en", "database", "none", "My database: none"),
        ("en", "cloud", "not sure, probably AWS", "Where I deploy: not sure, probably AWS"),
        ("en", "rule", "Stop before you push", "A rule for my agents: Stop before you push"),
        ("zh", "editor", "以前用 Vim", "我的编辑器：以前用 Vim"),
    ],
)
def test_an_answer_is_saved_as_typed_under_its_label(memory, lang, question, reply, saved):
    assert memory.setup_answer(question, reply, lang).memory.text == saved


@pytest.mark.parametrize(
    "reply", ["", " - ", "Skip", "I don’t know.", "無所謂。", "?", "啥意思？", "undo", "退出", "yes", "no", "没有"]
)
def test_a_reply_that_is_no_answer_saves_nothing(memory, reply):
    assert memory.setup_answer("rule", reply) is None
    assert known(memory) == set()


def test_answers_as_release_0_2_saved_them_still_count(memory):
    answers = {
        "name": "I'm Lin",
        "timezone": "I'm in Toronto",
        "language": "我用 Go 和 C++ 编程",
        "framework-go": "I use Gin with Go",
        "framework-cpp": "I use Qt with C++",
        "tests": "I use no test framework",
        "orm": "I query databases with sqlc",
        "theme": "My theme is dark",
    }
    for question, text in answers.items():
        memory.remember(text, to="profile", tags=f"setup-{question}")

    assert known(memory) >= set(answers)


@pytest.mark.parametrize("text", ["I don't use Vim", "同事用 Vim", "I use Redis as my cache", "I used to write Java"])
def test_a_memory_that_only_mentions_a_tool_answers_nothing(memory, text):
    memory.remember(text, to="technical")

    assert known(memory) == set()


def test_a_memory_of_one_project_does_not_speak_for_the_user(project, memory):
    memory.remember("I use Postgres", private=True)
    memory.workspace_add("Database: Postgres")

    assert known(memory) == set()


def test_the_table_names_only_what_exists():
    rows, works = table().rows, table().lines_of_work
    categories = {name for row in rows for name in (row.category, row.about)} - {"", "framework"}
    categories.update(name for work in works for name in work.frameworks)
    assert categories <= {category.name for category in vocabulary().categories}
    for number, row in enumerate(rows):
        assert {row.follows, row.unless_none} <= {"", *(earlier.id for earlier in rows[:number])}
    assert {name for work in works for name in work.asks} <= {row.id for row in rows if row.optional}
    assert all(reply == plain(reply) for replies in table().replies.values() for reply in replies)
