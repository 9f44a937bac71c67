"""Where a new memory goes. A guess never reverses, expires or shares one."""

import pytest

from mematrix import Mematrix


def where(memory):
    topic = "timeline" if memory.scope == "timeline" else f"{memory.scope}/{memory.topic}"
    return memory.kind, topic, memory.project


@pytest.mark.parametrize(
    "text",
    [
        "Production is in eu-west-1",
        "The tests must be flaky",
        "We squash-merge every PR",
        "Fixed prices are stored in cents",
        "Released builds must be signed",
        "Merged branches get deleted by the bot",
        "Merged PRs trigger a deploy",
        "Deployed on Fly.io in the ams region",
        "Fixed header height: 64px",
        "Shipped order status = 4",
        "Don't merge today",
        "昨天的数据凌晨两点同步到数仓",
        "用户喜欢的商品存在 Redis",
        "I never finished the migration",
        "I prefer option B",
        "I'm a bit stuck on the login",
        "My editor is broken",
        "The bot replies in English",
        "这个项目的数据库是 MySQL 8",
        "每次部署都超时",
        "我用錯了分支",
        "今天定的规矩是先写测试",
        "升级以后构建变慢了",
    ],
)
def test_a_statement_with_no_kind_lasts_and_stays_with_its_project(project, memory, text):
    assert where(memory.remember(text).memory) == ("fact", "global/notes", "shop")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I prefer tabs", ("preference", "global/preferences", None)),
        ("User prefers concise answers", ("preference", "global/preferences", None)),
        ("我喜歡深色主題", ("preference", "global/preferences", None)),
        ("以后都用中文回复我", ("preference", "global/preferences", None)),
        ("From now on keep your answers short", ("preference", "global/preferences", None)),
        ("I live in Taipei", ("fact", "global/profile", None)),
        ("我叫小林", ("fact", "global/profile", None)),
        ("我用 pnpm", ("fact", "global/technical", None)),
        ("I use the shop-prod AWS profile", ("fact", "global/technical", "shop")),
        ("I prefer to deploy Shop by hand", ("preference", "global/preferences", "shop")),
        ("I prefer pnpm in our repo", ("preference", "global/preferences", "shop")),
        ("我喜歡在這個專案用 tabs", ("preference", "global/preferences", "shop")),
        ("我喜欢在当前项目里用 tabs", ("preference", "global/preferences", "shop")),
        ("I prefer tabs here", ("preference", "global/preferences", "shop")),
        ("Never deploy on Fridays", ("rule", "global/preferences", "shop")),
        ("Always respond with a JSON body on errors", ("rule", "global/preferences", "shop")),
        ("以后改表结构先写迁移脚本", ("rule", "global/preferences", "shop")),
        ("Fixed the cron job", ("note", "timeline", "shop")),
        ("今天修好了登录", ("note", "timeline", "shop")),
    ],
)
def test_a_listed_opening_places_it_but_never_in_the_repository(project, memory, text, expected):
    assert where(memory.remember(text).memory) == expected


def test_a_date_makes_a_note_only_of_what_is_no_rule(repo, memory):
    assert memory.remember("The launch went well", date="yesterday").memory.kind == "note"
    assert memory.remember("Never launch on a Friday", date="yesterday").memory.kind == "rule"


def test_the_reply_says_when_teammates_will_read_it(project, memory):
    assert "Teammates will read" in memory.remember("Use gRPC", kind="decision").hint
    assert "Only you" in memory.remember("Reviews are slow on Fridays", kind="fact").hint
    assert memory.workspace_add("Staging is at 10.0.0.2").hint is None


@pytest.mark.parametrize(
    ("first", "expected"),
    [({"private": True}, ("global", "shop")), ({"everywhere": True}, ("global", None)), ({}, ("project", None))],
)
def test_the_next_value_of_a_key_is_for_those_who_saw_the_last(project, memory, first, expected):
    memory.remember("8080", key="port", pin=True, tags="dev", **first)

    result = memory.remember("8081", key="port")

    assert (result.memory.scope, result.memory.project) == expected
    assert (result.outcome, result.memory.pinned, result.memory.tags) == ("replaced", True, ("dev",))


def test_a_correction_of_several_is_for_the_narrowest_audience(project, mematrix):
    memory = Mematrix()
    wide = memory.remember("Format with black", kind="rule", everywhere=True).memory
    narrow = memory.remember("Sort imports with isort", kind="rule", private=True).memory

    result = mematrix.json("remember", "Ruff does all formatting", "--replaces", wide.id, "--replaces", narrow.id)

    assert [one["id"] for one in result["replaced"]] == [narrow.id]
    assert [(one.text, *where(one)) for one in memory.list().memories] == [
        ("Format with black", "rule", "global/preferences", None),  # other projects would have had neither
        ("Ruff does all formatting", "rule", "global/preferences", "shop"),
    ]


def test_a_correction_of_another_kind_keeps_its_audience_and_its_files(project, memory):
    (project / "db.py").write_text("pool = 5\n")
    old = memory.remember("The pool is small", files="db.py").memory

    new = memory.remember("Keep the pool under ten", kind="rule", replaces=old.id).memory

    assert (where(new), new.files) == (("rule", "global/preferences", "shop"), ("db.py",))


@pytest.mark.parametrize("text", ["Don't merge PRs that are failing CI", "不要修改正在运行的容器"])
def test_an_instruction_about_a_passing_state_is_still_a_rule(memory, text):
    assert memory.remember(text).memory.kind == "rule"
