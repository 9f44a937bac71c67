import pytest

from mematrix.language.dedup import says_the_same
from mematrix.language.vocabulary import vocabulary

SAME = [
    ("我用 pnpm", "包管理器: pnpm"),
    ("我用pnpm。", "我用 ｐｎｐｍ"),
    ("I use PostgreSQL", "Database: Postgres"),
    ("I use Go", "我的编程语言是 Golang"),
    ("周五不发布新版本", "週五不發布新版本！"),
    ("Run the tests before you commit.", "run tests before you commit"),
    ("Don't deploy on Friday", "Do not deploy on friday"),
    ("Deploy with Docker, always", "Deploy with docker always!"),
    ("Run `make`, then wait.", "Run make then wait"),
    ("先测试，再发布。", "先测试再发布"),
    ("🚀", "🚀"),
    ("==>", "==>"),
]
DIFFERENT = [
    ("我用 pnpm", "我用 npm"),
    ("我用 pnpm", "我不用 pnpm"),
    ("我用 pnpm", "同事用 pnpm"),
    ("I use pnpm", "We use pnpm"),
    ("I use pnpm", "I used pnpm"),
    ("I use pnpm", "I use pnpm 9"),
    ("I use pnpm", "Editor: pnpm"),
    ("I use C", "I use C++"),
    ("I use C#", "I use C++"),
    ("Chose Postgres over SQLite", "Chose SQLite over Postgres"),
    ("Timeout is 1.5 s", "Timeout is 15 s"),
    ("Offset is -1", "Offset is 1"),
    ("Needs node >= 20", "Needs node <= 20"),
    ("Check x != y", "Check x = y"),
    ("Name it userId", "Name it userid"),
    ("Export DEBUG", "Export debug"),
    ("Run git add .", "Run git add"),
    ("Never commit .env", "Never commit env"),
    ("Run cd ../..", "Run cd ../"),
    ("Run ls -a", "Run ls"),
    ("Pick plan a", "Pick plan"),
    ("No, deploy on Friday", "No deploy on Friday"),
    ("Grows as x²", "Grows as x2"),
    ("迁移完成了", "迁移完成"),
    ("周五要发布", "周五不要发布"),
    ("Delimiter is ','", "Delimiter is ';'"),
    ("Split on `,`", "Split on `;`"),
    ("CSV 分隔符用 ;", "CSV 分隔符用 ,"),
    ("分隔符用;", "分隔符用,"),
    ("Quote strings with '", 'Quote strings with "'),
    ("Write strings as 'x'", 'Write strings as "x"'),
    ("Use save! in models", "Use save in models"),
    ("Only few tests fail", "Only a few tests fail"),
    ("Build ✅", "Build ❌"),
    ("if x:\n    y\nz", "if x:\n    y\n    z"),
]


@pytest.mark.parametrize(("one", "other"), SAME + [pair[::-1] for pair in SAME])
def test_the_same_statement_is_saved_once(memory, one, other):
    memory.remember(one, to="technical")
    assert memory.remember(other, to="technical").outcome == "duplicate"


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_a_different_statement_is_saved(memory, one, other):
    memory.remember(one, to="technical")
    assert memory.remember(other, to="technical").outcome == "added"


def test_every_tool_in_the_vocabulary_has_both_forms():
    pairs = [
        (f"我用 {term.name}", f"{name}: {term.name}")
        for category in vocabulary().categories
        for name in category.spellings()
        for term in category.members
    ]

    assert len({one for one, _ in pairs}) > 500
    assert [pair for pair in pairs if not says_the_same(*pair)] == []


def test_both_forms_are_one_memory_with_no_options_in_either_order(memory):
    firsts = [(category, category.members[0].name) for category in vocabulary().categories]
    for number, (category, tool) in enumerate(firsts):
        forms = [f"我用 {tool}", f"{category.spellings()[-1]}: {tool}"][:: 1 if number % 2 else -1]
        first = memory.remember(forms[0])
        second = memory.remember(forms[1])
        # Said of the user, it makes the project's fact hold everywhere.
        assert (second.memory.id, second.memory.project) == (first.memory.id, None), forms
        memory.forget(first.memory.id)
