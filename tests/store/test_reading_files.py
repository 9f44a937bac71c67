"""Files as people and their tools save them give the memories of the clean file, or a message that says why not."""

import codecs
import json
import os
import shutil
import subprocess
import sys

import mdformat
import pytest

from mematrix import MematrixError
from mematrix.store.disk.folders import cache_folder
from mematrix.store.disk.layout import Store
from mematrix.store.disk.settings import Settings

SIMPLIFIED = ["周五不发布新版本", "缓存用 Redis", "Use tabs"]
TRADITIONAL = ["週五不發布新版本", "快取用 Redis", "Use tabs"]
WESTERN = ["Le café est fermé", "Straße bleibt", "Use tabs"]
SAVED_AS = [
    (b"", "utf-8", SIMPLIFIED),
    (codecs.BOM_UTF8, "utf-8", SIMPLIFIED),
    (codecs.BOM_UTF16_LE, "utf-16-le", SIMPLIFIED),
    (codecs.BOM_UTF16_BE, "utf-16-be", SIMPLIFIED),
    (codecs.BOM_UTF32_LE, "utf-32-le", SIMPLIFIED),
    (b"", "gbk", SIMPLIFIED),
    (b"", "gbk", TRADITIONAL),
    (b"", "gbk", [*(f"Run step {number} of the release checklist" for number in range(20)), "提交信息用英文"]),
    (b"", "cp950", TRADITIONAL),
    (b"", "cp1252", WESTERN),
    (b"", "cp1252", ["Meet at the café", "Use tabs"]),
    (b"", "cp949", ["금요일에는 배포하지 않는다", "캐시는 Redis 를 사용한다", "Use tabs"]),
    (b"", "cp932", ["金曜日にはデプロイしない", "キャッシュは Redis を使う", "Use tabs"]),
]
READ_AS = {"gbk": "GB18030", "cp950": "BIG5HKSCS", "cp1252": "CP1252", "cp949": "CP949", "cp932": "CP932"}


@pytest.fixture
def save(store):
    def write(content, name="global/notes.md"):
        path = store / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def texts(memory):
    return [one.text for one in memory.list().memories]


def items(lines, newline="\n"):
    return "".join(f"- {line}{newline}" for line in lines)


@pytest.mark.parametrize(
    "line",
    ["title: [x", "title: Deploy: staging", "globs: *.go", "date: 2026-02-30", "tags: [x", "kind: {a: b}", "tags: *x",
     "tags:\n- a\n- b", "tags: !!python/object:os.x []", "# note\ndraft: no", "标题: 部署", "title:\tx"],
)  # fmt: skip
def test_the_body_is_read_whatever_the_header_holds_and_the_header_never_changes(memory, save, line):
    header = f"---\n{line}\n---\n"
    notes = save(f"{header}- One\n")

    memory.edit(memory.list().memories[0].id, text="Two")
    memory.remember("Three", to="global/notes")

    assert texts(memory) == ["Two", "Three"]
    assert notes.read_bytes().startswith(header.encode())


def test_a_header_gives_the_file_its_kind_and_tags_even_beside_a_broken_key(memory, save):
    save("---\ntitle: Deploy: staging\nkind: Rule\ntags: [ops, no]\n---\n- One\n")

    assert [(one.kind, one.tags) for one in memory.list().memories] == [("rule", ("ops", "no"))]


@pytest.mark.parametrize("first", ["- One", "One", "1. One"])
def test_items_between_two_rules_are_no_header(memory, save, first):
    save(f"---\n{first}\n- Two: three\n---\n- Four\n")

    assert texts(memory) == ["One", "Two: three", "Four"]


def test_a_header_of_nested_aliases_is_not_expanded(memory, save):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(40))
    save(f"---\na0: &a0 [x]\n{levels}tags: *a40\n---\n- One\n")

    assert [(one.text, one.tags) for one in memory.list().memories] == [("One", ())]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("mark", "encoding", "lines"), SAVED_AS)
def test_an_encoding_and_its_line_ends_are_read_and_kept(memory, save, mark, encoding, lines, newline):
    save(items(lines))
    clean = [(one.id, one.text, one.line) for one in memory.list().memories]
    original = mark + items(lines, newline).encode(encoding)
    notes = save(original)
    assert [(one.id, one.text, one.line) for one in memory.list().memories] == clean
    named = [f"{notes}: it was read as {READ_AS[encoding]}"] if encoding in READ_AS else []
    assert [warning.partition(",")[0] for warning in memory.warnings] == named

    text = "部署 🚀 • ¥5\nand more"
    added = memory.remember(text, reason="快", to="global/notes").memory

    assert (texts(memory), added.reason) == ([*lines, text], "快")
    memory.close()
    shutil.rmtree(cache_folder())
    assert texts(memory) == [*lines, text]
    assert notes.read_bytes().startswith(original)
    assert not {"\r", "\n"} & set(notes.read_bytes().decode(encoding).replace(newline, ""))
    memory.forget(added.id)
    assert notes.read_bytes() == original


@pytest.mark.parametrize("bad", [b"\xff", b"\xe9", b"\xe4\xb8", b"\xff\xfe\xfd", b"\x81"])
def test_an_invalid_byte_is_named_and_never_rewritten(memory, save, bad):
    good = "缓存用 Redis，因为多个进程要共享会话，而且运维团队已经熟悉它"
    damaged = b"- Broken " + bad + b" here\n"
    notes = save(items([good]).encode() + damaged)

    first, second = memory.list().memories
    assert first.text == good
    assert memory.warnings[0].startswith(f"{notes}:2: ")

    memory.remember("More", to="global/notes")
    memory.forget(first.id)
    with pytest.raises(MematrixError, match=r"notes\.md:1: "):
        memory.edit(second.id, kind="rule")
    assert notes.read_bytes().startswith(damaged)


def test_a_byte_order_mark_holds_beside_an_invalid_byte(memory, save):
    notes = save(codecs.BOM_UTF8 + b"- One\n- Two \xff\n")

    assert texts(memory) == ["One", "Two \ufffd"]
    assert memory.warnings[0].startswith(f"{notes}:2: ")


def test_a_conflict_copy_is_not_folded_in_on_a_guess_at_its_encoding(memory, save):
    notes, copy = save("- One\n"), save(b"- Broken \xff\n", "global/notes (conflicted copy).md")

    memory.doctor(fix=True)

    assert (notes.read_bytes(), copy.exists()) == (b"- One\n", True)


def test_a_line_that_powershell_appends_in_utf16_costs_none_of_our_memories(memory, store):
    memory.remember("Use tabs", reason="habit", to="profile")
    path = store / "global" / "profile.md"
    addition = f"- {'a b ' * 40}\r\n".encode("utf-16-le")
    path.write_bytes(path.read_bytes().replace(b"# ", b"#  ", len(path.read_bytes()) % 2) + addition)

    first = memory.list().memories[0]

    assert (first.text, first.reason) == ("Use tabs", "habit")
    assert memory.warnings[0].startswith(f"{path}:4: ")


@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", "周五不发布新版本".encode("gbk")])
def test_a_pasted_line_in_another_encoding_is_named_and_garbles_none_of_our_memories(memory, store, stray):
    saved = memory.remember("Use tabs", reason="habit", to="profile").memory
    path = store / "global" / "profile.md"
    clean, line = path.read_bytes(), b"- Broken " + stray + b" here\n"
    path.write_bytes(clean + line)

    assert memory.list().memories[0] == saved
    assert memory.warnings[0].startswith(f"{path}:4: ")
    memory.remember("More", to="profile")

    assert path.read_bytes().startswith(clean + line)
    path.write_bytes(path.read_bytes().replace(line, b""))
    assert [(one.text, one.reason) for one in memory.list().memories] == [("Use tabs", "habit"), ("More", None)]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_no_byte_order_mark(memory, save, encoding):
    lines = ["不要用 npm，上线前先跑测试", "Never force-push to main"]
    notes = save(items(lines).encode(encoding))

    memory.remember("部署在周二", to="global/notes")

    assert texts(memory) == [*lines, "部署在周二"]
    assert "- 部署在周二" in notes.read_bytes().decode(encoding)


def test_unchanged_files_and_our_own_writes_need_no_detection(project, memory, save, monkeypatch):
    save(items(SIMPLIFIED).encode("gbk"))
    save("track = true\n", "config.toml")
    (project / "AGENTS.md").write_bytes("# 说明\n".encode("utf-16"))
    memory.sync()
    memory.recall("tabs")
    monkeypatch.setitem(sys.modules, "chardet", None)

    for place in ("global/notes", "profile", "conventions", None):
        added = memory.remember(f"部署到 {place}", to=place).memory
        memory.edit(added.id, reason="快")
        memory.forget(added.id)

    assert texts(memory) == SIMPLIFIED
    memory.workspace_add("部署")
    assert "部署" in (project / "AGENTS.md").read_text("utf-16")


def test_two_files_joined_with_their_byte_order_marks_are_read(memory, save):
    save("\ufeff- One\n\ufeff# Part\n- Two\n")

    assert texts(memory) == ["One", "Two"]


@pytest.mark.parametrize(
    "env",
    [
        {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
        {"PYTHONIOENCODING": "cp936", "PYTHONUTF8": "0"},
    ],
)
def test_the_locale_has_no_say_in_what_is_saved(mematrix, store, env):
    text = "缓存用 Redis 🚀"
    call = {"name": "remember", "arguments": {"text": f"{text} 二", "to": "profile"}}
    messages = [
        {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "clientInfo": {"name": "t"}}},
        {"id": 2, "method": "tools/call", "params": call},
    ]

    mematrix("remember", text, "--to", "profile", env=env)
    lines = "".join(json.dumps({"jsonrpc": "2.0", **one}, ensure_ascii=False) + "\n" for one in messages)
    assert text in mematrix("mcp", stdin=lines, env=env).stdout

    assert (store / "global" / "profile.md").read_bytes().count(text.encode()) == 2
    assert mematrix.texts("list", env=env) == [text, f"{text} 二"]


@pytest.mark.parametrize(
    "content",
    [
        "* Use tabs\n+ Run tests\n- 周五不发布\n",
        "1. Use tabs\n2) Run tests\n10. 周五不发布",
        "• Use tabs\n-\tRun tests\n-\u3000周五不发布\n",
        "  - Use tabs\n  - Run tests  \n  - 周五不发布\t\n",
        "\n\n# A title\n\n\n- Use tabs\n\n-\n- Run tests\n \n\t\n- 周五不发布\n\n\n",
        "Use tabs\nRun tests\n周五不发布\n",
        "// Style\nUse tabs\n\n// Checks\n- Run tests\n周五不发布\n",
        "Title\n=====\n- Use tabs\n***\nRun tests\n\n<!-- mine -->\n周五不发布\n",
    ],
)
def test_every_list_style_gives_the_same_memories(memory, save, content):
    save(content)

    assert texts(memory) == ["Use tabs", "Run tests", "周五不发布"]


def test_one_wrapped_rule_does_not_make_a_list_of_bare_rules_a_paragraph(memory, save):
    rules = ["Use tabs", "Run the tests,\nthen the linter", "Ask before deploying", "Keep commits small"]
    save("\n".join(rules))

    assert texts(memory) == rules


def test_wrapped_items_task_boxes_and_categories_are_read_as_written(memory, save):
    lines = ["[ ] Add CI", "[x] Ship", "[design] Use queues #infra", "related-to: [[Kafka]]", "Wrapped\nonto two"]
    save(items(lines).replace("\nonto", "\n  onto") + "- Wrapped with no indent,\nlike this\n")

    assert texts(memory) == [*lines, "Wrapped with no indent,\nlike this"]
    for one in memory.list().memories:
        assert memory.refresh(one.id).memories[0].text == one.text


@pytest.mark.parametrize("fence", ["```", "````", "~~~"])
def test_our_comment_inside_a_fence_is_text(memory, save, fence):
    example = f"{fence}\n- An example <!-- mem id=aaaaaaaa kind=rule -->\n{fence}"
    save(example)

    assert [(one.text, one.source, one.kind) for one in memory.list().memories] == [(example, "manual", "fact")]


@pytest.mark.parametrize("wrap", ["keep", "no", 30, 80])
def test_a_formatter_changes_no_memory(memory, store, wrap):
    for text in (
        "Chose Postgres over SQLite because several workers write at once, all day and every day",
        "Use load_user_prefs, __init__.py, *.go and app/[slug]/page.tsx",
        "缓存用 Redis，周五不发布新版本，数据库迁移必须先在预发布环境验证，然后才能上线",
        "# 1. a < b & c --> <!-- d -->",
        "Build:\n\n```sh\nmake\n```",
        "C:\\Users\\lin is where it lives",
    ):
        memory.remember(text, reason="it is quick", tags=["two words"], source="Claude Code", to="global/notes")
    path = store / "global" / "notes.md"

    def facts():
        return [(m.id, m.text, m.reason, m.kind, m.tags, m.source, m.created) for m in memory.list().memories]

    before = facts()
    path.write_text(mdformat.text(path.read_text(encoding="utf-8"), options={"wrap": wrap}), encoding="utf-8")

    assert facts() == before


@pytest.mark.parametrize("text", ["Steps:\n\n- one\n- two", "It said:\n\n> no"])
def test_a_formatter_does_not_move_a_reason_into_a_list_or_quote(memory, store, text):
    saved = memory.remember(text, reason="it works", to="profile").memory
    path = store / "global" / "profile.md"

    path.write_text(mdformat.text(path.read_text(encoding="utf-8"), options={"wrap": "no"}), encoding="utf-8")

    assert [(one.id, one.text, one.reason) for one in memory.list().memories] == [(saved.id, text, "it works")]


@pytest.mark.parametrize(("old", "new"), [("__", "**"), (" ", "\xa0")])
def test_what_prettier_or_a_web_page_does_to_a_line_is_seen_through(memory, store, old, new):
    saved = memory.remember("__init__.py", to="profile").memory
    path = store / "global" / "profile.md"

    path.write_text(path.read_text().replace(old, new), encoding="utf-8")

    assert memory.list().memories == (saved,)


@pytest.mark.parametrize("indent", ["", "  ", "      "])
def test_a_comment_on_a_line_of_its_own_still_signs_its_item(memory, store, indent):
    saved = [memory.remember(text, to="profile").memory.id for text in ("One", "Two")]
    path = store / "global" / "profile.md"
    path.write_text(path.read_text().replace(" <!--", f"\n{indent}<!--"))

    assert [(one.id, one.text) for one in memory.list().memories] == list(zip(saved, ("One", "Two"), strict=True))


@pytest.mark.skipif(os.name == "nt", reason="a folder's listing on Windows has no change time")
def test_a_hand_edit_that_keeps_the_size_and_the_time_is_seen(memory, save):
    notes = save("- Port 8080\n")
    status = notes.stat()

    for port in range(8081, 8090):
        texts(memory)
        notes.write_bytes(b"- Port %d\n" % port)
        os.utime(notes, ns=(status.st_atime_ns, status.st_mtime_ns))

        assert [one.text for one in memory.recall(str(port)).memories] == [f"Port {port}"]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_brackets_are_printed_exactly_and_escape_sequences_harmlessly(memory, mematrix):
    import pty

    exact = "app/[slug]/page.tsx pkg[dev] [/api] :smile:"
    memory.remember(f"{exact} \x1b]0;title\x07 \x9b2J \x1b[2J", to="profile")
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "mematrix", "recall"], stdout=theirs, env={**os.environ, "TERM": "xterm"})
    on_terminal = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(theirs)

    for printed in (on_terminal, mematrix("list").stdout, mematrix("recall", "--json").stdout):
        assert exact in printed
        assert not any(sequence in printed for sequence in ("\x1b]", "\x07", "\x9b", "\x1b[2J"))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("发布", "周五不发布新版本"),
        ("Kafka", "消息队列用Kafka集群"),
        ("load_user_prefs", "Call load_user_prefs() first"),
        ("C++", "The core is C++"),
        ("can't src/a.py \"x", "We can't move src/a.py"),
        ("NOT AND * tabs", "Use tabs"),
    ],
)
def test_a_query_is_plain_words(memory, save, query, text):
    save(items(["Something in C", text, "别的事情"]))

    assert memory.recall(query).memories[0].text == text


@pytest.mark.parametrize("query", ["NOT AND *", '"', "(a OR", "a:b ^c NEAR(", "%_\\", "\x00", "' --"])
def test_no_query_is_an_error(memory, save, query):
    save("- Use tabs\n")

    assert memory.recall(query).memories == ()


@pytest.mark.parametrize(
    "name",
    ["2026-02-27.MD", "2026-2-27.md", "20260227.md", "2026_02_27.md", "2026.02.27.md", "2026年2月27日.md",
     "27 Feb 2026.md", "February 27th, 2026.md", "27-02-2026.md", "2026-02-27 Friday.md", "2026-02-27 standup.md",
     "2026/2026-02-27.md", "2026-2-27 standup.md", "notes 2026-02-27.md", "２０２６-０２-２７.md",
     "2026/02/27.md"],
)  # fmt: skip
def test_a_day_is_known_however_its_file_spells_it(memory, save, name):
    save("- Shipped it\n", f"timeline/{name}")

    assert [(one.topic, one.created[:10]) for one in memory.recall().memories] == [("2026-02-27", "2026-02-27")]
    assert not memory.warnings
    assert memory.recall(since="2026-02-28").memories == ()


@pytest.mark.parametrize("name", ["03-02-2026.md", "2026-02-30.md", "someday.md"])
def test_a_day_that_is_not_sure_is_named_and_its_memories_are_still_found(memory, save, name):
    save("- Shipped it\n", f"timeline/{name}")

    assert [one.created for one in memory.recall("shipped").memories] == [None]
    assert f"{name}: the name gives no sure date" in memory.warnings[0]


def test_a_topic_is_written_to_the_file_that_is_there(memory, save, store):
    save("- One\n", "global/Profile.MD")

    memory.remember("Two", to="profile")

    assert texts(memory) == ["One", "Two"]
    assert "profile.md" not in os.listdir(store / "global")


def test_swap_and_backup_files_are_ignored(memory, save):
    save("- Kept\n")
    for name in (".notes.md.swp", "notes.md~", "#notes.md#", ".#notes.md", "notes.md.bak", "notes.md.orig",
                 "._notes.md", "~$notes.md", "notes_BACKUP_1234.md", ".stversions/notes.md"):  # fmt: skip
        save("- Old\n", f"global/{name}")

    assert (texts(memory), memory.warnings) == (["Kept"], ())


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_what_is_no_readable_file_is_named_and_the_rest_work(memory, save):
    folder = save("- Kept\n").parent
    os.mkfifo(folder / "pipe.md")
    (folder / "dangling.md").symlink_to(folder / "gone")
    (folder / "folder.md").mkdir()

    assert texts(memory) == ["Kept"]
    assert [name for name in ("pipe.md", "dangling.md") if name not in " ".join(memory.warnings)] == []


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="modes must bind")
def test_a_store_and_a_cache_that_may_only_be_read_are_still_recalled_from(memory, save, home):
    memory.remember("Kafka is ours")
    memory.close()
    closed = save("- Kafka is secret\n", "global/closed.md")
    save("- Kafka has brokers\n")
    for path in (*home.rglob("*"), home):
        path.chmod(0 if path == closed else 0o555)

    assert {one.text for one in memory.recall("kafka").memories} == {"Kafka is ours", "Kafka has brokers"}
    assert str(closed) in memory.warnings[0]
    with pytest.raises(MematrixError, match="read-only"):
        memory.remember("More")


@pytest.mark.parametrize(("mark", "encoding", "lines"), [*SAVED_AS[1:3], *SAVED_AS[6:7]])
def test_a_batch_is_read_as_it_was_saved(mematrix, tmp_path, mark, encoding, lines):
    rows = [json.dumps({"text": line, "to": "profile", "date": "2026/7/13"}, ensure_ascii=False) for line in lines]
    (tmp_path / "batch.jsonl").write_bytes(mark + ("\r\n" + " \r\n\r\n".join(rows)).encode(encoding))

    printed = mematrix("remember", "--batch", tmp_path / "batch.jsonl", "--json").stdout

    saved = [json.loads(line)["memory"] for line in printed.splitlines()]
    assert [(one["text"], one["created"][:10]) for one in saved] == [(line, "2026-07-13") for line in lines]


@pytest.mark.parametrize("line", ['{"text": "x", "date": "03/04/2026"}', "text,kind", '{"txt": "x"}', '["x"]', "{"])
def test_a_bad_line_of_a_batch_is_named_and_none_is_saved(memory, line):
    with pytest.raises(MematrixError, match="Batch line 3: "):
        memory.remember_batch(['{"text": "Good"}', "", line])

    assert texts(memory) == []


@pytest.mark.parametrize(("mark", "encoding"), [pair[:2] for pair in SAVED_AS[:6]])
def test_settings_are_read_as_they_were_saved(memory, save, store, mark, encoding):
    save("- Use tabs\n")
    save(mark + "# 不要记录使用次数\r\n\r\ntrack = false".encode(encoding), "config.toml")

    memory.recall("tabs")

    assert not memory.warnings
    assert not (store / ".usage").exists()


@pytest.mark.parametrize("line", ["track = False", 'track = "no"', "track: false", "trak = false", "track = “false”"])
def test_a_bad_setting_is_named_and_stops_no_recall(memory, save, line):
    save("- Use tabs\n")
    save(line, "config.toml")

    assert len(memory.recall("tabs").memories) == 1
    assert "config.toml" in memory.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_settings_are_read_beside_a_comment_in_any_encoding(memory, save, store, encoding):
    save("# 不要统计\r\ntrack = false\r\n".encode(encoding), "config.toml")

    assert Settings(Store(str(store))).get("track") is False


def test_a_setting_that_is_not_utf8_is_refused_and_never_misread(save, store):
    save('[sessions]\nexclude = ["~/客户"]\n'.encode("gbk"), "config.toml")

    with pytest.raises(MematrixError, match="Save the file as UTF-8"):
        Settings(Store(str(store))).names("sessions.exclude")
