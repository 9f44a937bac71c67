"""Import, export and sync speak the user's language, and write the same bytes in each."""

from pathlib import Path

import pytest

CHINESE = {"LANG": "zh_CN.UTF-8"}
DECISION = """# 1. Indent

## Status

Proposed

## Considered options

- Tabs
- Spaces

## Decision outcome

Chosen option: Spaces, because editors agree
"""


@pytest.fixture
def sources(project):
    """Files to whose words an import adds some of its own."""
    Path("0001-indent.md").write_text(DECISION)
    Path("sql.mdc").write_text("---\ndescription: Writing SQL\nalwaysApply: false\n---\n- Name each column\n")
    Path("old.json").write_text('[{"text": "Use Mongo", "archived": true}, {"text": "Tea", "deleted": true}]')
    return ["0001-indent.md", "sql.mdc", "old.json"]


def test_an_import_gives_the_same_memories(mematrix, sources, memory):
    english = mematrix.json("import", *sources, "--dry-run")["memories"]

    done = mematrix("import", *sources, env=CHINESE)

    assert "已添加 4 条记忆" in done.stdout and "已删除或已过期" in done.stderr
    assert {(one.id, one.text, one.reason, one.section) for one in memory.list().memories} == {
        (one["id"], one["text"], one["reason"], one["section"]) for one in english
    }


def test_a_block_and_an_export_are_the_same(mematrix, sources, memory):
    memory.import_(sources)
    memory.remember("2.1", key="release", reason="tagged", expires="2999-01-01", files="old.json")
    memory.sync()
    block = Path("AGENTS.md").read_bytes()
    memory.sync(remove=True)

    assert "已创建  AGENTS.md" in mematrix("sync", env=CHINESE).stdout
    assert Path("AGENTS.md").read_bytes() == block
    assert mematrix("export", env=CHINESE).stdout == mematrix("export").stdout
