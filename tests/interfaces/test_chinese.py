"""People are spoken to in their language. Programs, agents and teammates get the same in every language."""

import ast
import json
import re
import runpy
from pathlib import Path
from string import Formatter

import pytest

from mematrix.cli.main import COMMANDS, build, run_command
from mematrix.i18n import ENGLISH, speak, speaking

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts/catalogues.py"))
CHINESE = {"LANG": "zh_CN.UTF-8"}
# Three English words in a row, outside a command, and outside the branch and commit that a handoff stores.
ENGLISH_PROSE = re.compile(r"`[^`]*`|mematrix .*|main at \w+|([A-Za-z]+,? [a-z]+ [a-z]+)")


def english_in(text):
    return [found for found in ENGLISH_PROSE.findall(text) if found]


@pytest.fixture(scope="module")
def catalog():
    return SCRIPT["updated"]()


def test_every_message_is_translated_with_its_placeholders(catalog):
    def placeholders(text):
        return set(re.findall(r"\{\w*\}", text))

    for message in filter(lambda one: one.id, catalog):
        source = message.id[1] if message.pluralizable else message.id
        translation = SCRIPT["translation"](message)
        assert translation, f"Translate {source!r} in zh-Hans.po, and run scripts/catalogues.py"
        assert placeholders(translation) == placeholders(source)


def test_the_catalogues_are_current(catalog):
    for path, content in SCRIPT["files"](catalog).items():
        # The header names Babel's version.
        without_header = re.compile(rb"Generated-By: [^\n]*")
        assert without_header.sub(b"", path.read_bytes()) == without_header.sub(b"", content), (
            "Run scripts/catalogues.py"
        )


def calls(node, *names):
    return [one for one in ast.walk(node) if isinstance(one, ast.Call) and getattr(one.func, "id", "") in names]


def test_a_message_gets_the_values_that_it_names_and_is_not_translated_at_import():
    for path in (ROOT / "src").rglob("*.py"):
        module = ast.parse(path.read_text("utf-8"))
        constants = [one for one in module.body if isinstance(one, ast.Assign | ast.AnnAssign)]
        assert not [
            call for one in constants if "lambda" not in ast.unparse(one) for call in calls(one, "tr", "plural")
        ]
        for call in calls(module, "tr", "plural"):
            given = {keyword.arg for keyword in call.keywords} | ({"n"} if call.func.id == "plural" else set())
            texts = [one.value for one in call.args if isinstance(one, ast.Constant) and isinstance(one.value, str)]
            named = {name for text in texts for _, name, _, _ in Formatter().parse(text) if name}
            assert None in given or named <= given, f"{path}:{call.lineno}"


@pytest.mark.parametrize(
    ("locale", "setting", "word"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "", "错误"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_TW.UTF-8"}, "", "錯誤"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, "", "error"),
        ({"LANG": "zh_CN.UTF-8"}, 'language = "en"', "error"),
        ({}, 'language = "zh-Hant"', "錯誤"),
        ({"LANG": "zh_CN.UTF-8"}, "language = ", "错误"),
    ],
)
def test_the_setting_decides_and_else_the_locale(mematrix, store, locale, setting, word):
    store.mkdir()
    (store / "config.toml").write_text(setting)

    assert mematrix("frobnicate", code=2, env=locale).stderr.startswith(word)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_help_page_is_chinese_and_nothing_is_cut_off(name, capsys):
    with speaking("zh-Hans"):
        build(name).main([name, "--help"], prog_name="mematrix", standalone_mode=False)

    page = capsys.readouterr().out
    assert "用法" in page
    assert "…" not in page
    assert "<str>" not in page
    assert english_in(re.sub("示例.*", "", page)) == []


def a_days_work(run, project):
    """Most commands, with their warnings and errors. `run` returns what a command printed."""
    (project / "CLAUDE.md").write_text("# 结账\n\n- 金额一律用分来存\n", encoding="utf-8")
    run("workspace", "init")
    run("import", "CLAUDE.md")
    saved = run("remember", "不要强制推送", "--kind", "rule", "--block", "git push -f", "--reason", "会丢提交")
    rule = re.search(r"\[(\w{8})", saved)[1]
    run("remember", "用轮询同步库存", "--kind", "rejected", "--path", "库存/**", "--expires", "7d", "--pin")
    run("remember", "密码 password=made-up-Value-123")
    run("remember", "随便", "--kind", "没有")
    run("handoff", "修好登录", "--tried", "加长超时")
    run("sync")
    with (project / ".mematrix/notes.md").open("a", encoding="utf-8") as file:
        file.write("- 手写的\n\n```\n没有结尾\n")
    for args in (["recall", "强制推送"], ["list"], ["show", rule], ["stats"], ["projects"], ["activity"], ["review"]):
        run(*args)
    for args in (["edit", rule, "--tag", "代码"], ["forget", rule], ["list", "--archived"], ["restore", rule]):
        run(*args)
    for args in (["doctor"], ["remote"], ["sessions"], ["semantic"], ["show", "zzzz"], ["install", "codex"]):
        run(*args)


def test_a_person_needs_no_english_and_others_get_no_translation(repo, home, mematrix, monkeypatch, capsys):
    printed = []

    def run(*args):
        run_command(list(args))
        printed.append("".join(capsys.readouterr()))
        return printed[-1]

    monkeypatch.setenv("LANG", CHINESE["LANG"])
    try:
        a_days_work(run, repo)
    finally:
        speak(ENGLISH)

    assert english_in("".join(printed)) == []
    own_words = set("结账金额一律用分来存不要强制推送会丢提交轮询同步库修好登录加长超时手写的没有尾代码")
    briefing = mematrix("recall", env=CHINESE).stdout
    hook = mematrix("hook", "codex", env=CHINESE, stdin=json.dumps({"hook_event_name": "SessionStart"}))
    programs = [mematrix(name, "--json", env=CHINESE).stdout for name in ("list", "review", "activity")]
    written = [
        path for folder in (repo, home) for path in folder.rglob("*") if path.suffix in (".md", ".json", ".toml")
    ]
    files = [path.read_text("utf-8") for path in written if path.name != "SKILL.md"]
    for text in (briefing, hook.stdout, hook.stderr, *programs, *files):
        assert set(re.findall("[\u4e00-\u9fff]", text)) <= own_words, text


def test_the_hooks_load_no_catalogue(project, mematrix, store):
    mematrix("setup", "--lang", "zh")
    mematrix("remember", "不要强制推送", "--kind", "rule")

    report = mematrix("hook", "codex", env={"PYTHONPROFILEIMPORTTIME": "1", **CHINESE})

    assert "不要强制推送" in report.stdout
    assert "gettext" not in report.stderr


def test_a_kind_and_tags_can_be_typed_as_they_are_shown(mematrix):
    mematrix("remember", "周五不上线", "--kind", "规则", "--tag", "部署、上线", env=CHINESE)

    [saved] = mematrix.json("list")["memories"]
    assert (saved["kind"], saved["tags"]) == ("rule", ["部署", "上线"])
    assert saved["id"] in mematrix("list", "--kind", "规则、交接", "--tag", "上线、部署", env=CHINESE).stdout


def test_the_interview_takes_quoted_words_and_full_width_letters(mematrix):
    assert "写 Go 时" in mematrix("setup", stdin="小名\n“撤销”\n\n后端\n\nＧｏ\n", env=CHINESE).stdout
    assert [one["text"] for one in mematrix.json("list")["memories"] if "称呼" in one["text"]] == []


def test_a_table_lines_up_with_wide_characters(mematrix):
    from rich.cells import cell_len

    mematrix("remember", "甲", "--to", "global/笔记本", "--source", "小林")
    mematrix("remember", "乙", "--kind", "preference")

    rows = mematrix("list", env=CHINESE).stdout.splitlines()[1:3]

    assert len({cell_len(row) for row in rows}) == 1
