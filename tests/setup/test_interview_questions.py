"""Each answer decides the next question, and becomes a sentence that needs no question."""

import pytest

from mematrix.features.setup.questions import list_questions
from mematrix.features.setup.roles import FIELDS, FRAMEWORKS
from mematrix.features.setup.script import SUBJECTS
from mematrix.features.setup.sentences import sentence
from mematrix.language.vocabulary import vocabulary
from mematrix.model.place import Place
from mematrix.model.record import Record


def plan(*texts, lang="en", place="global/technical"):
    records = [Record(str(number), text, "fact", "user", Place(place)) for number, text in enumerate(texts)]
    return {question.id: question for question in list_questions(records, lang)}


def known(*texts, **options):
    return {name for name, question in plan(*texts, **options).items() if question.answers}


def test_a_line_of_work_leads_to_its_languages_and_a_language_to_its_frameworks():
    backend = plan("I am a backend engineer")
    assert backend["language"].prompt == "Which languages do you use for backend work?"
    assert not any(name.startswith("framework") for name in backend)
    assert "Gin" in plan("I am a backend engineer", "I use Go")["framework-go"].examples
    assert plan("我是后端工程师", "我用 Go", lang="zh")["framework-go"].prompt == "写 Go 时你用什么框架？"


def test_one_language_leads_elsewhere_in_another_line_of_work():
    assert plan("I am a backend engineer", "I use Python")["framework-python"].examples[0] == "FastAPI"
    assert plan("I am a data scientist", "I use Python")["framework-python"].examples[0] == "PyTorch"


def test_questions_with_no_point_are_not_asked():
    assert "database" not in plan("I am a frontend developer")
    assert "packages" not in plan("I use Rust")
    assert "packages" in plan("I use Python")
    assert "theme" not in plan()


@pytest.mark.parametrize(
    ("text", "answered"),
    [
        ("My name is Lin", {"name"}),
        ("我叫小林，我是后端工程师", {"name", "role", "field"}),
        ("My name is Lin and I am a student", {"name", "role"}),
        ("**Name:** Lin", {"name"}),
        ("Languages: go, python", {"language"}),
        ("I write backends in Go with Gin", {"field", "language", "framework-go"}),
        ("編輯器：Neovim", {"editor"}),
        ("我用 VS Code Dark+", {"editor", "theme"}),
        ("请用中文回复", {"reply-language"}),
        ("I prefer short answers", {"reply-style"}),
        ("I don't use Vim, Emacs or nano", set()),
        ("我不用 Vim", set()),
        ("同事用 Vim", set()),
        ("I used to write Java", set()),
        ("I use Redis as my cache", set()),
        ("I use Ubuntu on servers", set()),
        ("Call me when the build is done", set()),
        ("I like to go through the diff", set()),
    ],
)
def test_a_memory_answers_only_what_it_plainly_says(text, answered):
    assert known(text) == answered


def test_a_package_manager_that_was_remembered_is_not_asked_for():
    assert "packages" in known("我用 pnpm", "我用 TypeScript")


def test_a_language_that_was_turned_down_gets_no_follow_up():
    assert "framework-java" not in plan("I prefer Go over Java", "I use Python, not Java")


@pytest.mark.parametrize("place", ["project/notes", "timeline/2026-03-02"])
def test_only_global_memory_speaks_for_the_user(place):
    assert known("Database: Postgres", place=place) == set()


@pytest.mark.parametrize(
    ("lang", "name", "answer", "expected"),
    [
        ("en", "name", " Lin ", "My name is Lin"),
        ("en", "name", "My name is Lin.", "My name is Lin."),
        ("en", "name", "I'm Lin", "I'm Lin"),
        ("en", "name", "Lin is fine", "What to call me: Lin is fine"),
        ("en", "name", "{about} {}", "My name is {about} {}"),
        ("en", "language", "go and rust", "I program in Go and Rust"),
        ("en", "language", "It depends on the project", None),
        ("en", "framework-go", "gin", "I use Gin with Go"),
        ("en", "framework-go", "None.", "I use Go without a framework"),
        ("en", "framework-go", "I don't use any", "I use Go without a framework"),
        ("en", "editor", "I use Kakoune", "I use Kakoune"),
        ("en", "editor", "我用 Zed", "我用 Zed"),
        ("en", "reply-style", "I like them short", "How I like answers: I like them short"),
        ("en", "rule", "Never force-push", "Never force-push"),
        ("en", "rule", "tests before commits", "A rule for my agents: tests before commits"),
        ("en", "editor", "", None),
        ("en", "editor", "I don't know", None),
        ("en", "rule", "no", None),
        ("zh", "name", "小林", "我叫小林"),
        ("zh", "name", "我叫小林", "我叫小林"),
        ("zh", "language", "go和C++", "我用 Go 和 C++ 编程"),
        ("zh", "framework-go", "看情况", None),
        ("zh", "database", "没有", "我不用数据库"),
        ("zh", "reply-style", "我喜欢短一点的", "我喜欢的回答方式：我喜欢短一点的"),
        ("zh", "database", "跳过", None),
    ],
)
def test_an_answer_becomes_a_sentence_that_stands_alone(lang, name, answer, expected):
    assert sentence(plan("I use Go", lang=lang)[name], answer) == expected


def test_the_script_names_only_what_the_vocabulary_has():
    categories = {subject.category for subject in SUBJECTS.values()} - {""}
    categories.update(FRAMEWORKS, *(field.frameworks for field in FIELDS))
    assert categories <= {category.name for category in vocabulary().categories}
    assert all(vocabulary().term(language) for field in FIELDS for language in field.languages)


NON_ANSWERS = [
    *("无所谓", "都行吧", "这个不好说", "老师让用啥就用啥", "不知道，师兄装的", "刚才不是说过了吗", "撤销", "退出"),
    *("你说的框架是什么意思？", "啥是框架", "Gin 算吗", "没懂"),
    *("whatever came with it", "I don't really care, honestly", "no idea, my advisor set it up", "I already told you"),
    *(
        "not that I can think of",
        "I'd rather not say",
        "what's a framework",
        "Why do you ask? I'm just a student",
        "?",
        "hmm...",
        "undo",
    ),
]


@pytest.mark.parametrize("reply", NON_ANSWERS)
def test_a_non_answer_or_a_question_back_becomes_no_sentence(reply):
    questions = plan("I use Go", "I use Vim")
    assert [sentence(questions[name], reply) for name in ("framework-go", "theme")] == [None, None]


@pytest.mark.parametrize(
    ("lang", "name", "answer", "expected"),
    [
        ("en", "framework-go", "I already said, chi.", "I use Chi with Go"),
        ("en", "framework-go", "not sure, probably Gin", "My framework for Go: probably Gin"),
        ("en", "framework-go", "none, just the standard library", "I use Go without a framework"),
        ("en", "framework-go", "I don't use Gin", "I don't use Gin"),
        ("en", "framework-go", "I use no framework, just sqlc", "My framework for Go: I use no framework, just sqlc"),
        ("en", "database", "Postgres? Why do you ask?", "I use Postgres as my database"),
        ("en", "rule", "Yes, don't say sorry", "Don't say sorry"),
        ("en", "rule", "Whatever you do, never force-push", "Whatever you do, never force-push"),
        ("en", "timezone", "I'm in Toronto", "My time zone: Toronto"),
        ("zh", "name", "叫我老王就行", "叫我老王"),
        ("zh", "editor", "嗯，就 vim 吧", "我用 Vim 作为编辑器"),
        ("zh", "system", "苹果电脑", "我的操作系统：苹果电脑"),
        ("zh", "rule", "有，不要随便改配置", "不要随便改配置"),
    ],
)
def test_an_answer_loses_its_chatter_and_keeps_its_meaning(lang, name, answer, expected):
    assert sentence(plan("I use Go", lang=lang)[name], answer) == expected


def test_every_question_can_be_explained_in_both_languages():
    for lang in ("en", "zh"):
        for role in ("I am a student", "I am a designer", "I am a full-stack developer"):
            questions = plan(role, "I use Python, React, Postgres and Vim", lang=lang).values()
            assert all(question.explanation.isascii() == (lang == "en") for question in questions)
