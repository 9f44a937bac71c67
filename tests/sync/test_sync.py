"""`sync`: which files get the block, and what it holds."""

import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

from mematrix import Mematrix, UsageError

USUAL = ("CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules")
START, END = "<!-- MEMATRIX:START -->\n", "<!-- MEMATRIX:END -->\n"
needs_links = pytest.mark.skipif(os.name == "nt", reason="making a link needs a privilege")


def read(name):
    return Path(name).read_text(encoding="utf-8")


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())


def tree(folder):
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
        if ".git" not in path.parts
    }


def statuses(result):
    return {os.path.basename(file.path): file.status for file in result.files}


@pytest.fixture
def shop(project, memory):
    memory.remember("Never deploy on Friday", kind="rule")
    return memory


def test_the_command_reports_each_file_and_checks_for_drift(mematrix, project):
    mematrix("workspace", "add", "We use Postgres")
    write("GEMINI.md", "# Mine\n")
    before = tree(project)

    assert "Out of date" in mematrix("sync", "--check", code=1).stdout
    assert "\n # Mine\n+\n+<!-- MEMATRIX:START" in mematrix("sync", "--dry-run").stdout
    assert tree(project) == before
    assert mematrix("sync").stdout == (
        "created  CLAUDE.md\ncreated  AGENTS.md\nupdated  GEMINI.md\ncreated  .cursorrules\nThe block holds 1 memory.\n"
    )
    assert {file["status"] for file in mematrix.json("sync", "--check")["files"]} == {"unchanged"}
    mematrix("sync", "--remove")
    assert tree(project) == before


def test_rules_rejections_and_decisions_come_first_with_their_reasons(project, memory):
    memory.workspace_add("The office is in Taipei")
    memory.remember("Postgres", kind="decision", reason="several writers")
    memory.remember("Redis queues", kind="rejected", reason="they lost jobs")
    memory.remember("Never deploy on Friday", kind="rule")
    memory.remember("v1", key="api")
    memory.remember("v2", key="api")
    write(".mematrix/deploy.md", "## Staging\n\n- Ask Lin first\n")

    memory.sync()

    text = read("AGENTS.md")
    expected = ["Friday", "Redis queues — Why: they lost jobs", "Postgres — Why: several writers", "api: v2", "Taipei"]
    assert sorted(expected, key=text.index) == expected
    assert re.search(r"#### deploy › Staging <!--\w+-->\n\n- Ask Lin first", text)
    assert "v1" not in text


def test_an_old_block_stays_where_the_user_put_it(shop):
    write("AGENTS.md", f"top\n{START}{END}bottom")
    shop.sync()
    assert read("AGENTS.md").startswith(f"top\n{START}") and read("AGENTS.md").endswith(f"{END}bottom")
    assert "Friday" in read("AGENTS.md")
    shop.sync(remove=True)
    assert read("AGENTS.md") == "top\nbottom"


def test_remove_keeps_what_was_written_since_and_an_empty_file(shop):
    write("GEMINI.md", "")
    write("CLAUDE.md", "first")
    shop.sync()
    for name in ("CLAUDE.md", "AGENTS.md"):
        write(name, read(name) + "later\n")
    shop.sync(remove=True)
    assert [read(name) for name in USUAL[:3]] == ["first\nlater\n", "later\n", ""]


def test_a_teammate_gets_the_same_bytes_whatever_their_settings_and_memory(shop, project, store, clock, git, tmp_path):
    frozen = shop.remember("Code freeze", kind="rule", expires="2026-03-05").memory
    shop.remember("I prefer tabs")
    shop.remember("Fixed the login page today")
    shop.handoff("Half way through the refund flow")
    shop.recall("Friday")
    git(project, "add", "-A")
    git(project, "commit", "-m", "Memory")
    git(tmp_path, "clone", project, "theirs")
    shop.sync()

    clock.advance(hours=20)
    write(tmp_path / "other/config.toml", '[sync]\nbudget = 300\ntargets = ["GEMINI.md"]\n')
    rival = f"- Mine <!-- mem id=aaaaaaaa at=2027-01-01T00:00:00+00:00 replaces={frozen.id} -->\n"
    write(tmp_path / "other/global/notes.md", rival)
    with Mematrix(tmp_path / "other", tmp_path / "theirs", clock) as teammate:
        teammate.sync()

    assert [read(tmp_path / "theirs" / name) for name in USUAL] == [read(name) for name in USUAL]
    assert "Code freeze (until 2026-03-0" in read("AGENTS.md")
    assert not any(word in read("AGENTS.md") for word in ("tabs", "login", "refund"))


def test_an_expired_memory_leaves_the_block_with_the_next_change(shop, clock):
    shop.remember("Code freeze", kind="rule", expires="2026-03-05")
    shop.sync()
    clock.advance(days=10)
    assert shop.sync(check=True).ok
    shop.workspace_add("We use Postgres")
    assert "Code freeze" not in read("AGENTS.md")


def test_the_budget_keeps_rules_and_says_what_it_left_out(shop):
    shop.remember_batch(
        [{"text": f"第 {n} 个服务用自己的数据库", "to": "project/notes"} for n in range(600)], force=True
    )
    for budget in (12 * 1024, 700):
        result = shop.sync()
        text = read("AGENTS.md")
        assert budget - 300 < len(text.replace("\n", "\r\n").encode()) <= budget
        assert "Friday" in text and text.count("\n- ") == result.memories == 601 - result.omitted
        assert f"{result.omitted} more left out for lack of room (facts: {result.omitted})" in text
        write(".mematrix/config.toml", "[sync]\nbudget = 700\n")


@pytest.mark.parametrize("text", [f"mine\n{START}", f"{END}mine\n{START}", f"{START}{END}mine\n{START}{END}"])
def test_broken_markers_skip_that_file_alone(mematrix, shop, text):
    write("GEMINI.md", text)
    done = mematrix("sync", "--force", code=1)
    assert "GEMINI.md:" in done.stderr and "skipped  GEMINI.md" in done.stdout
    assert read("GEMINI.md") == text
    assert "Friday" in read("AGENTS.md")


def test_quoted_markers_and_other_tools_blocks_are_text(shop):
    mine = f"Between {START}and `{END[:-1]}`:\n```\n{START}{END}```\n<!-- OTHER:START -->\nx\n<!-- OTHER:END -->\n"
    write("AGENTS.md", mine)
    shop.workspace_add(f"The block looks like this:\n{END}{START}")
    assert shop.sync().ok
    assert read("AGENTS.md").startswith(mine) and "The block looks like this" in read("AGENTS.md")
    assert shop.sync(check=True).ok


@needs_links
@pytest.mark.parametrize(("link", "real"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_a_link_is_kept_and_its_file_written_once(shop, link, real):
    write(real, "mine\n")
    os.chmod(real, 0o664)
    os.symlink(real, link)
    found = statuses(shop.sync())
    assert (found[link], found[real]) == ("covered", "updated")
    assert os.readlink(link) == real and os.stat(real).st_mode & 0o777 == 0o664
    assert read(real).count("Friday") == 1 and "too:" not in read(real)
    shop.sync(remove=True)
    assert read(link) == "mine\n"


def test_a_link_checked_out_as_a_file_is_left_alone(shop):
    write("CLAUDE.md", "mine\n")
    write("AGENTS.md", "CLAUDE.md")
    result = shop.sync()
    assert result.ok and statuses(result)["AGENTS.md"] == "skipped"
    assert "seems to be a link" in shop.warnings[0]
    assert read("AGENTS.md") == "CLAUDE.md" and "Friday" in read("CLAUDE.md")


@pytest.mark.parametrize("text", ["@AGENTS.md", "@./AGENTS.md\n", "Be brief. See @AGENTS.md for more\n"])
def test_a_file_that_imports_the_block_is_covered(shop, text):
    write("CLAUDE.md", text)
    write("GEMINI.md", "@CLAUDE.md\n")
    for _ in range(2):
        found = statuses(shop.sync())
        assert found["CLAUDE.md"] == found["GEMINI.md"] == "covered"
    assert read("CLAUDE.md") == text and "Friday" in read("AGENTS.md")
    assert ("`CLAUDE.md`" in read("AGENTS.md")) == ("brief" in text)


@pytest.mark.parametrize(
    "texts",
    [
        {"CLAUDE.md": "`@AGENTS.md`\n```\n@AGENTS.md\n```\n"},
        {"AGENTS.md": "@CLAUDE.md\n", "CLAUDE.md": "mine\n"},
        {"CLAUDE.md": "@AGENTS.md\n", "AGENTS.md": f"{START}"},
    ],
)
def test_an_import_that_brings_no_block_covers_nothing(shop, texts):
    for name, text in texts.items():
        write(name, text)
    shop.sync()
    assert "Friday" in read(next(iter(texts)))


def test_files_that_import_each_other_still_get_the_block(shop):
    write("CLAUDE.md", "@GEMINI.md\n")
    write("GEMINI.md", "@CLAUDE.md\n")
    shop.sync()
    assert "Friday" in read("CLAUDE.md") + read("GEMINI.md")
    assert shop.sync(check=True).ok


def test_no_claude_file_is_made_to_hide_a_hand_written_agents_file(shop):
    write("AGENTS.md", "mine\n")
    assert not shop.sync(targets="CLAUDE.md").ok
    for _ in range(2):
        assert statuses(shop.sync())["CLAUDE.md"] == "covered"
    assert not os.path.exists("CLAUDE.md")


def test_a_new_agents_file_points_to_a_hand_written_claude_file(shop):
    write("CLAUDE.md", "mine\n")
    shop.sync()
    shop.workspace_add("We use Postgres")
    assert "Read `CLAUDE.md` too" in read("AGENTS.md") and "Postgres" in read("AGENTS.md")
    shop.sync(remove=True)
    assert not os.path.exists("AGENTS.md")


def test_a_file_of_ours_that_comes_to_hide_instructions_is_named(shop):
    shop.sync()
    write("AGENTS.md", "mine\n" + read("AGENTS.md"))
    assert shop.sync(check=True).ok
    assert "hides what is written in AGENTS.md from Claude Code" in shop.warnings[0]
    os.remove("CLAUDE.md")
    assert statuses(shop.sync())["CLAUDE.md"] == "covered" and not shop.warnings


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("install @acme/ui", "install `@acme/ui`"),
        ("@acme/ui, then (@a/b).", "`@acme/ui`, then (`@a/b`)."),
        ("安装@acme/ui，再运行", "安装`@acme/ui`，再运行"),
        ("run `npm i @a/b` as lin@example.com", "run `npm i @a/b` as lin@example.com"),
        ("a lone ` then \\@a", "a lone &#96; then `\\@a`"),
        ("Use:\n```py\n@cache\n```\n@last", "Use:\n  ```py\n  @cache\n  ```\n  `@last`"),
        ("# not a heading \x1b[31m", "\\# not a heading \\x1b[31m"),
    ],
)
def test_a_memory_stays_text(project, memory, text, shown):
    memory.workspace_add(text)
    memory.sync()
    assert f"\n- {shown}" in read("CLAUDE.md")


def test_a_file_past_what_codex_reads_gets_a_warning(shop):
    write("AGENTS.md", "A line of thirty-two characters\n" * 992)
    shop.sync()
    assert not shop.warnings
    shop.workspace_add("Long " * 300)
    assert "Codex cuts it at 32 KiB" in shop.warnings[0]
    assert shop.sync().ok and "Codex cuts it at 32 KiB" in shop.warnings[0]


def test_importing_a_synced_file_adds_nothing_of_ours(mematrix, shop):
    write("CLAUDE.md", "- Be brief\n")
    shop.sync()
    before = read("AGENTS.md")
    mematrix("import", "AGENTS.md")
    assert shop.sync(check=True).ok and read("AGENTS.md") == before
    assert [one.text for one in shop.list().memories] == ["Never deploy on Friday"]


def test_other_targets_are_written_refreshed_and_removed(shop, project):
    before = tree(project)
    names = [".cursor/rules/memory.mdc", ".github/copilot-instructions.md", "docs/bots.md"]
    assert set(statuses(shop.sync(targets=names)).values()) == {"created"}
    assert read(names[0]).startswith("---\n") and "\nalwaysApply: true\n---\n" in read(names[0])
    added = shop.workspace_add("We use Postgres").memory
    assert all("Postgres" in read(name) for name in names) and not os.path.exists("AGENTS.md")
    shop.forget(added.id, purge=True)
    assert not any("Postgres" in read(name) for name in names)
    shop.sync(remove=True)
    assert {
        name for name in tree(project).keys() - before.keys() if "archive" not in name and "notes" not in name
    } == set()


def test_the_projects_settings_choose_the_files(shop):
    write(".mematrix/config.toml", '[sync]\ntargets = ["AGENTS.md", "docs/WARP.md", "site/ai.md"]\n')
    assert statuses(shop.sync()) == {"AGENTS.md": "created", "WARP.md": "created", "ai.md": "skipped"}


@needs_links
def test_a_file_outside_the_project_is_neither_read_nor_written(mematrix, shop, tmp_path):
    outside = tmp_path / "private.md"
    write(outside, f"diary\n{START}{END}")
    os.symlink(outside, "CLAUDE.md")
    os.symlink(tmp_path, "up")
    names = ["CLAUDE.md", "../private.md", outside.as_posix(), "up/new.md", ".git/hooks/pre-commit", "GEMINI.md"]
    write(".mematrix/config.toml", f"[sync]\ntargets = {names}\n")
    for options in ([], ["--dry-run"], ["--remove"]):
        done = mematrix("sync", *options, code=1)
        assert "CLAUDE.md: it leads outside" in done.stderr and "private.md: it leads outside" in done.stderr
        assert "diary" not in done.stdout
        shop.workspace_add(f"We ran sync with {options}")
    assert read(outside) == f"diary\n{START}{END}"
    assert not (tmp_path / "new.md").exists() and not os.path.exists(".git/hooks/pre-commit")


@pytest.mark.parametrize("name", ["package.json", ".mematrix/conventions.md", ".cursor/rules/*.mdc", "."])
def test_a_target_that_is_no_context_file_is_refused(shop, project, name):
    write("package.json", "{}")
    before = tree(project)
    assert not shop.sync(targets=name).ok
    assert tree(project) == before


def test_a_read_only_file_is_skipped(shop):
    write("GEMINI.md", "mine\n")
    os.chmod("GEMINI.md", 0o444)
    assert not shop.sync().ok and "read-only" in shop.warnings[0]
    assert read("GEMINI.md") == "mine\n" and "Friday" in read("AGENTS.md")


def test_outside_a_project_nothing_is_written(mematrix, home):
    mematrix("remember", "I prefer tabs")
    (home / "Downloads").mkdir()
    before = tree(home)
    assert "workspace init" in mematrix("sync", cwd=home / "Downloads", code=1).stderr
    assert tree(home) == before


@pytest.mark.parametrize(
    "options", [{"adopt": True, "force": True}, {"check": True, "adopt": True}, {"global_": True, "targets": "a.md"}]
)
def test_options_that_contradict_each_other_are_refused(shop, options):
    with pytest.raises(UsageError):
        shop.sync(**options)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk", "big5"])
def test_a_files_encoding_and_line_ends_are_kept(shop, encoding, newline):
    mine = f"# 我的文件{newline}不要在星期五上班，先看看今天的工作。".encode(encoding)
    Path("GEMINI.md").write_bytes(mine)
    shop.remember("使用中文", kind="decision", reason="大家都用")
    assert shop.sync().ok and shop.sync(check=True).ok
    shop.workspace_add("We use Postgres")
    data = Path("GEMINI.md").read_bytes()
    text = data.decode(encoding)
    assert data.startswith(mine) and "使用中文 — Why: 大家都用" in text and "Postgres" in text
    assert not set(text.replace(newline, "")) & {"\r", "\n"}
    shop.sync(remove=True)
    assert Path("GEMINI.md").read_bytes() == mine


def test_a_western_code_page_is_kept(shop):
    mine = "# Règles\r\nLe déploiement se fait à midi, après la réunion.\r\n".encode("cp1252")
    Path("GEMINI.md").write_bytes(mine)
    shop.remember("Postgres", kind="decision", reason="déjà payé")
    assert shop.sync().ok and shop.sync(check=True).ok
    assert Path("GEMINI.md").read_bytes().startswith(mine)
    assert "Postgres — Why: déjà payé" in Path("GEMINI.md").read_bytes().decode("cp1252")


def test_a_file_whose_encoding_cannot_hold_the_block_is_skipped(shop):
    mine = "# 我的文件\n不要在星期五上班，先看看今天的工作。".encode("big5")
    Path("GEMINI.md").write_bytes(mine)
    shop.workspace_add("Ship it 🚀")
    assert not shop.sync().ok and "Save it as UTF-8" in shop.warnings[0]
    assert Path("GEMINI.md").read_bytes() == mine


def test_a_file_whose_encoding_is_in_doubt_is_not_mixed_with_another(shop):
    Path("GEMINI.md").write_bytes("上班\n上线\n上传".encode("utf-16-be"))
    is_synced = shop.sync().ok
    text = Path("GEMINI.md").read_bytes().decode("utf-16-be")
    assert text.startswith("上班\n上线\n上传") and ("Friday" in text if is_synced else len(text) == 8)


def test_a_hand_typed_secret_stays_out_with_a_warning(shop):
    write(".mematrix/notes.md", "- DB_PASSWORD=made-up-Value-123\n")
    assert shop.sync().ok
    assert "notes.md:1" in shop.warnings[0] and "made-up" not in shop.warnings[0] + read("AGENTS.md")


def test_the_commit_hooks_run_real_commands(mematrix, shop):
    hooks = yaml.safe_load(read(Path(__file__).parents[2] / ".pre-commit-hooks.yaml"))
    check, mend = (shlex.split(hook["entry"])[1:] for hook in hooks)
    assert not any(hook["pass_filenames"] for hook in hooks)
    mematrix(*check, code=1)
    mematrix(*mend)
    mematrix(*check)
