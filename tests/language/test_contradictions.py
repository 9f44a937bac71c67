"""Likely contradictions are found, and statements that can both hold are left alone."""

import pytest

from mematrix import Mematrix


def found():
    findings = Mematrix().review().findings
    return [tuple(memory.text for memory in one.memories) for one in findings if one.check == "contradiction"]


def teach(memory, clock, *texts, **options):
    for text in texts:
        clock.advance(minutes=1)
        memory.remember(text, **{"to": "technical", "force": True} | options)


@pytest.mark.parametrize(
    "pair",
    [
        ("port is 8080", "port is 8081"),
        ("The dev server runs on port 8080", "Dev server port: 8081"),
        ("开发服务器的端口是 8080", "開發服务器端口改为8081"),
        ("We use Python 3.11", "We use Python 3.12"),
        ("The request timeout is 30s", "The request timeout is 60s"),
        ("Deploy on Fridays", "Never deploy on Friday"),
        ("Always squash commits before merging", "Don’t squash commits before merging"),
        ("Agents can push to main", "Agents can't push to main"),
        ("Telemetry is enabled", "Telemetry is disabled"),
        ("提交前要运行测试", "提交前不要运行测试"),
        ("周五可以发布", "周五禁止发布"),
        ("Chose Postgres over SQLite", "Chose SQLite over PostgreSQL"),
        ("Use tabs, not spaces", "Use spaces instead of tabs"),
        ("库存用悲观锁而不是乐观锁", "库存用乐观锁而不是悲观锁"),
        ("I use pnpm", "I use npm"),
        ("我用 pnpm", "Package manager: Yarn"),
        ("My editor is Neovim", "My editor is VS Code"),
        ("我喜欢深色主题", "I prefer light mode"),
        ("Sessions are stored in Redis", "Sessions are stored in Memcached"),
    ],
)
def test_a_disagreement_is_found_with_the_older_first(memory, clock, pair):
    teach(memory, clock, *pair)

    assert found() == [pair]


@pytest.mark.parametrize(
    "texts",
    [
        ("The API port is 8080", "The admin port is 8081"),
        ("I use pnpm", "I use uv"),
        ("I use pnpm", "We use npm"),
        ("I use pnpm", "Package manager: pnpm"),
        ("I use Postgres", "I use SQLite"),
        ("I write Go", "I write Python"),
        ("I speak English", "I speak Chinese"),
        ("Never use npm", "Never use Yarn"),
        ("Never deploy on Friday", "Don't deploy on Friday"),
        ("Never deploy on Friday", "Deploy on Monday"),
        ("The library supports Python 3.11", "The library supports Python 3.12"),
        ("Ticket 412 is about refunds", "Ticket 413 is about refunds"),
        ("For jobs, chose Postgres over SQLite", "Chose Postgres over SQLite for jobs"),
        ("Use tabs, not spaces", "Don't use spaces, use tabs"),
        ("I prefer dark mode", "My theme is Dracula"),
        ("Images are stored in s3", "Images are stored in ec2"),
        tuple(f"Customer {number} pays yearly" for number in range(5)),
    ],
)
def test_statements_that_can_both_hold_raise_no_alarm(memory, clock, texts):
    teach(memory, clock, *texts)

    assert found() == []


def test_a_decision_contradicts_its_own_rejection_but_two_rejections_agree(memory, clock):
    teach(memory, clock, "Use Redis for sessions", "Use Memcached for sessions", kind="rejected")
    teach(memory, clock, "Chose Redis for sessions", kind="decision")

    assert found() == [("Use Redis for sessions", "Chose Redis for sessions")]


def test_history_other_scopes_and_forgotten_memories_are_not_compared(project, memory, clock):
    teach(memory, clock, "port is 1", "port is 2", to="timeline")
    teach(memory, clock, "port is 3")
    teach(memory, clock, "port is 4", to="conventions")
    memory.forget(memory.remember("port is 5", to="technical").memory.id)

    assert found() == []


def test_headings_and_topics_tell_subjects_apart(store):
    (store / "global").mkdir(parents=True)
    (store / "global/technical.md").write_text(
        "# Technical\n\n## Web\n- Port 3000\n\n## API\n- Port 8080\n- Port 8081\n"
    )
    (store / "global/blog.md").write_text("- Keep 3 backups\n")
    (store / "global/photos.md").write_text("- Keep 9 backups\n")

    assert found() == [("Port 8080", "Port 8081")]
