from datetime import UTC, datetime

import pytest

from mematrix import Mematrix

MEMORIES = {
    "postgres": {"text": "Chose Postgres over SQLite", "kind": "decision", "source": "codex"},
    "friday": {"text": "周五不发布新版本"},
    "kafka": {"text": "订单消息走Kafka集群"},
    "prefs": {"text": "load_user_prefs reads src/config/prefs.py"},
    "camel": {"text": "getInvoiceTotal rounds down"},
    "cpp": {"text": "The engine is C++"},
    "zone": {"text": "伺服器用台北時區"},
    "japanese": {"text": "パスワードの再設定はメールで行う"},
    "timeout": {"text": "Raised the upload timeout to a minute", "date": "5d"},
    "cat": {"text": "我的猫是橘色的"},
    "cafe": {"text": "Met at the café"},
    "go": {"text": "The gateway is written in Go", "date": "60d"},
    "gone": {"text": "We go live soon", "date": "60d"},
    "arrow": {"text": "Prefer => to function", "date": "60d"},
}


@pytest.fixture
def find(memory):
    names = dict(zip((one.memory.id for one in memory.remember_batch(MEMORIES.values())), MEMORIES, strict=True))
    return lambda query: [names[one.id] for one in memory.recall(query).memories]


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("which database?", "postgres"),
        ("数据库", "postgres"),
        ("資料庫", "postgres"),
        ("PostgreSQL", "postgres"),
        ("Postgress", "postgres"),
        ("what did codex decide", "postgres"),
        ("发布", "friday"),
        ("kafka", "kafka"),
        ("load_user_prefs", "prefs"),
        ("config/prefs.py", "prefs"),
        ("invoice total", "camel"),
        ("C++", "cpp"),
        ("时区", "zone"),
        ("time zone", "zone"),
        ("パスワード", "japanese"),
        ("超时", "timeout"),
        ("uplaod", "timeout"),
        ("what happened last week", "timeout"),
        ("猫", "cat"),
        ("cafe", "cafe"),
        ("=>", "arrow"),
    ],
)
def test_the_answer_comes_first(find, query, first):
    assert find(query)[0] == first


def test_a_name_that_is_also_a_word_counts_only_as_a_name(find):
    assert "go" in find("programming language")
    assert "gone" not in find("programming language")


@pytest.mark.parametrize(
    "query", ["zebra", "what is the quantum flux?", "量子纠缠是什么", 'NOT AND * "x', "can't (", "^"]
)
def test_a_query_that_matches_nothing_returns_nothing(find, query):
    assert find(query) == []


def test_a_vague_word_or_the_default_source_alone_finds_nothing(memory):
    memory.remember_batch({"text": text} for text in ("I use Neovim", "Let's go over the plan", "我主要写 Go"))

    assert memory.recall("how do I use docker").memories == memory.recall("user").memories == ()
    assert [one.text for one in memory.recall("what do I use").memories] == ["I use Neovim"]
    assert memory.recall("Go").memories[0].text == "我主要写 Go"


def test_an_old_memory_made_of_common_words_is_found_in_a_large_store(store):
    (store / "timeline").mkdir(parents=True)
    (store / "timeline/2020-01-01.md").write_text("- The cache had a timeout\n- A timeout hit vendor Acme\n")
    for day, subject in enumerate(("cache", "timeout", "Acme"), 1):
        lines = (f"- Looked at {subject} number {n}\n" for n in range(300 if subject == "Acme" else 900))
        (store / f"timeline/2026-01-0{day}.md").write_text("".join(lines))
    memory = Mematrix(now=lambda: datetime(2026, 3, 2, tzinfo=UTC))

    assert memory.recall("cache timeout").memories[0].text == "The cache had a timeout"
    assert memory.recall("acme timeout").memories[0].text == "A timeout hit vendor Acme"
    assert memory.recall("cache in January 2020").memories[0].text == "The cache had a timeout"
    assert [one.text for one in memory.recall("cache", until="2021-01-01").memories] == ["The cache had a timeout"]
    assert len(memory.recall("cache", limit=800).memories) == 800


def texts(memory, query, **options):
    return [one.text for one in memory.recall(query, track=False, **options).memories]


def test_a_question_about_when_does_not_prefer_a_word_such_as_next(memory):
    memory.remember("We deploy on Tuesdays", kind="fact")
    memory.remember("Deploy Next.js with the standalone output", kind="fact")

    assert texts(memory, "when do we deploy")[0] == "We deploy on Tuesdays"


def test_an_agents_name_finds_what_it_taught_only_when_that_is_asked(memory):
    memory.remember("Chose Vite", kind="decision", source="cursor")
    memory.remember("Lists are paged by cursor", kind="fact", source="codex")

    assert texts(memory, "cursor") == texts(memory, "cursor paging") == ["Lists are paged by cursor"]
    assert texts(memory, "what did cursor decide")[0] == "Chose Vite"


def test_a_real_word_is_not_taken_for_a_typo_of_a_shorter_one(memory):
    memory.remember("The mappers are hand-written, and run in Docker on a star topology")

    assert texts(memory, "handle") == texts(memory, "start") == []
    assert len(texts(memory, "dockr")) == 1


@pytest.mark.parametrize("tag", ["éCLAIR", "РЕЛИЗ，部署", "api"])
def test_a_tag_is_found_whatever_its_case(memory, tag):
    memory.remember("Deploy by hand", tags="Éclair，релиз，部署，API")
    memory.remember("Deploy on Tuesdays")

    assert [one.text for one in memory.recall("deploy", tags=tag).memories] == ["Deploy by hand"]


def test_setup_does_not_match_the_interviews_tags(memory):
    memory.setup_answer("name", "Lin")

    assert texts(memory, "setup") == []


@pytest.mark.parametrize(
    "query", ["昨天做了什么", "我昨天都干了些啥", "昨天完成了哪些工作？", "what went on yesterday"]
)
def test_a_plain_question_about_a_day_lists_that_day(memory, query):
    memory.remember("换了支付页的图标", date="yesterday")
    memory.remember("修好了登录页的样式", date="9d")

    assert texts(memory, query) == ["换了支付页的图标"]


def test_a_match_is_strong_when_it_has_most_of_the_query(memory):
    memory.remember("The redis pool holds twenty connections")

    assert memory.recall("redis pool").memories[0].match == "strong"
    assert memory.recall("swimming pool opening hours").memories[0].match == "weak"


def test_the_order_does_not_depend_on_the_limit(store, memory):
    (store / "timeline").mkdir(parents=True)
    lines = (f"- {'cache ' * (n % 3)}{'timeout ' * (n % 5 > 0)}{'word ' * (n % 11)}{n}\n" for n in range(1200))
    (store / "timeline/2026-01-01.md").write_text("".join(lines))

    for query in ("timeout", "cache timeout"):
        everything = texts(memory, query, limit=2000)
        assert len(everything) >= 800
        assert all(texts(memory, query, limit=limit) == everything[:limit] for limit in (1, 7, 40, 300))


@pytest.fixture
def blog(tmp_path, git, clock):
    git(tmp_path, "init", "blog")
    with Mematrix(cwd=tmp_path / "blog", now=clock) as instance:
        yield instance


def test_another_projects_memories_never_crowd_ours_out_however_many_they_are(repo, memory, blog):
    memory.remember("We deploy from the release branch, after the nightly checks", kind="decision", date="200d")
    blog.remember_batch(({"text": f"Deploy {n}"} for n in range(100)), force=True)

    found = texts(memory, "deploy")

    assert len(found) == 1 and found[0].startswith("We deploy")


@pytest.mark.parametrize("query", ["parser", "today", "=>"])
def test_another_projects_handoff_is_on_no_search_path(repo, memory, blog, query):
    blog.handoff("Teach the parser about =>")

    assert len(texts(blog, query)) == 1
    assert texts(memory, query) == []


@pytest.mark.parametrize(
    ("stored", "answered", "unanswered"),
    [
        ("The trial plan allows five seats", "how many seats does the trial plan allow", "seats the team plan allows"),
        ("试用套餐的席位上限是五个", "试用套餐的席位上限", "企业套餐的席位上限"),
    ],
)
def test_a_match_without_the_most_telling_word_is_weak(memory, stored, answered, unanswered):
    memory.remember(stored, kind="fact")

    assert [memory.recall(query).memories[0].match for query in (answered, unanswered)] == ["strong", "weak"]
