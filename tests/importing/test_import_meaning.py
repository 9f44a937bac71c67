"""Every imported memory means alone what it meant in its file: what governs it, where it applies, and when it was."""

import json

import pytest


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


@pytest.fixture
def imported(memory, tmp_path):
    """Imports one file, and gives all the memories."""

    def run(text, name="notes.md"):
        assert memory.import_(write(tmp_path / name, text)).files[0].error is None
        return memory.list().memories

    return run


def texts(memories):
    return [one.text for one in memories]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("## Never do these\n### Git\nOn main:\n\n- Force-push\n", [("Never do these › Git › On main", "Force-push")]),
        ("## 严禁\n### 数据库\n- 直接改线上数据\n", [("严禁 › 数据库", "直接改线上数据")]),
        ("Never do the following:\n\n### Git\n- Force-push\n", [("Never do the following › Git", "Force-push")]),
        (
            "**Never**\n\nGit:\n- Force-push\n\nData:\n- Drop tables\n\n**Always**\n\n- Sign commits\n",
            [("Never › Git", "Force-push"), ("Never › Data", "Drop tables"), ("Always", "Sign commits")],
        ),
        ("Never:\n\nGit:\n- Force-push\n", [(None, "Never:\n\nGit:\n- Force-push")]),
        ("The following are forbidden.\n\n- Rebase\n", [("The following are forbidden.", "Rebase")]),
        ("**NEVER DO THIS ON THE SERVER**\n1. Seed\n", [(None, "**NEVER DO THIS ON THE SERVER**\n1. Seed")]),
        ("- 先变基\n【严禁】\n- 强推\n", [(None, "先变基"), ("【严禁】", "强推")]),
        ("We use git.\n\n- Rebase\n", [(None, "We use git."), (None, "Rebase")]),
        ("- Rebase\n**Never**\n- Force-push\n", [(None, "Rebase"), ("Never", "Force-push")]),
        ("- 先变基\n禁止：\n- 强推\n", [(None, "先变基"), ("禁止", "强推")]),
        ("Forbidden:\nForce-push\nDelete tags\n", [("Forbidden", "Force-push"), ("Forbidden", "Delete tags")]),
        ("<banned>\n## Git\n- Force-push\n</banned>\n- Rebase\n", [("Banned › Git", "Force-push"), (None, "Rebase")]),
        ("**Never commit a key**\n\n### Git\n- Rebase\n", [(None, "**Never commit a key**"), ("Git", "Rebase")]),
        ("- ❌ a\n- ❌ b\n- ✅ c\n", [(None, "❌ a"), (None, "❌ b"), (None, "✅ c")]),
        ("- ❌ a\n- ✅ b\n- ❌ c\n- ✅ d\n- e\n", [(None, "❌ a\n✅ b"), (None, "❌ c\n✅ d"), (None, "e")]),
    ],
)
def test_a_line_keeps_its_words_and_its_whole_path_of_headings(imported, source, expected):
    assert [(one.section, one.text) for one in imported(source)] == expected


@pytest.mark.parametrize(
    ("title", "kind"),
    [
        ("Rejected approaches", "rejected"),
        ("Rejected approaches\n### What we use instead", "fact"),
        ("Rejected payments", "fact"),
        ("编码规则\n### Cards", "rule"),
        ("❌ 禁止", "rule"),
        ("⚠️ Gotchas", "bug"),
    ],
)
def test_only_a_whole_heading_gives_a_kind(imported, title, kind):
    assert [one.kind for one in imported(f"## {title}\n- Retrying\n")] == [kind]


@pytest.mark.parametrize(
    "title", ["2024-03-05", "Release 2.1 (2024-03-05)", "2024年3月5日 周会", "Call, March 5, 2024"]
)
def test_a_heading_that_holds_a_date_dates_its_entries(imported, title):
    (one,) = imported(f"## {title}\n### Billing\n- Prices are in cents\n")

    assert (one.created[:10], one.scope, one.kind) == ("2024-03-05", "global", "fact")


@pytest.mark.parametrize("bad", ["Bad:", "**Bad**", "❌ Wrong", "Before", "反例："])
def test_a_sample_stays_with_its_label_and_its_rule(imported, bad):
    (one,) = imported(f"Compare strictly.\n\n{bad}\n\n```js\na == b\n```\n\nGood:\n\n```js\na === b\n```\n")

    assert one.text.startswith("Compare strictly.")
    assert one.text.index(bad.strip("#*：: ")) < one.text.index("a == b") < one.text.index("Good")


@pytest.mark.parametrize(
    "steps",
    [
        "1. Bump\n2. Tag\n3. Push\n",
        "1. Bump\n1. Tag\n1. Push\n",
        "1. Bump\n\n```sh\nmake\n\nmake all\n```\n\nIt takes a while.\n\n2. Tag\n3. Push\n",
        "1、Bump\n2、Tag\n3、Push\n",
        "### Step 1: Bump\nBy hand.\n### Step 2: Tag\n- Sign it\n### Step 3: Push\n",
    ],
)
def test_a_procedure_is_one_memory_in_its_order(imported, steps):
    (one,) = imported(f"## Release\n\n{steps}")

    assert one.section == "Release"
    assert one.text.index("Bump") < one.text.index("Tag") < one.text.index("Push")


def test_a_procedure_past_the_limit_for_a_memory_comes_in_numbered_parts(imported):
    first, second = imported("## Release\n" + "".join(f"{n}. {'word ' * 200}\n" for n in range(1, 81)))

    assert first.text.startswith("1. ") and second.text.startswith("49. ") and second.section == "Release › (continued)"


@pytest.mark.parametrize(
    "source",
    [
        "Shapes:\n  - Tuples:\n      ```py\n      a = 1\n\n      # b\n      ```\n",
        "- Tuples:\n  ```py\na = 1\n\n# b\n  ```\n",
        "- Tuples\n\t- ```py\n\t  a = 1\n\t  \n\t  # b\n\t  ```\n",
        "```markdown\n```py\na = 1\n```\n\n# b\n```\n",
    ],
)
def test_a_fence_stays_whole_wherever_it_is_indented(imported, source):
    (one,) = imported(source)

    assert "a = 1" in one.text and "# b" in one.text and one.text.endswith("```")


def test_a_wrong_way_and_its_right_way_under_headings_are_one_memory(imported):
    (one,) = imported("## Equality\n### Bad\n```js\na == b\n```\n### Good\n```js\na === b\n```\n")

    assert (one.section, one.text) == ("Equality", "Bad:\n\n```js\na == b\n```\n\nGood:\n\n```js\na === b\n```")


def test_the_same_line_in_two_notes_is_about_two_subjects(memory, tmp_path):
    memory.remember("Allergic to peanuts", to="profile")
    for name in ("Alice.md", "Bob.md", "Chen/index.md", "old/Bob.md"):
        write(tmp_path / "people" / name, "- Allergic to peanuts\n")

    assert [memory.import_(tmp_path / "people").added for _ in range(2)] == [4, 0]
    assert sorted(one.section or "" for one in memory.list().memories) == ["", "Alice", "Bob", "Bob", "Chen"]


@pytest.mark.parametrize(
    ("name", "header", "paths", "condition"),
    [
        ("a.mdc", "globs: *.ts,src/*.{js,jsx}\nalwaysApply: false", ("*.ts", "src/*.{js,jsx}"), ""),
        ("a.mdc", "globs: *.ts\nalwaysApply: true", (), ""),
        ("a.mdc", "description: SQL tuning\nglobs:\nalwaysApply: false", (), "Only when relevant (SQL tuning)"),
        ("a.mdc", "description:\nglobs:\nalwaysApply: false", (), 'Only when asked for the rule "a"'),
        ("a.mdc", "description:\nglobs:\nalwaysApply: false\n---\n\n---\nglobs: ['*.go']", ("*.go",), ""),
        ("a.instructions.md", "applyTo: '**/*.go,**/go.mod'", ("**/*.go", "**/go.mod"), ""),
        ("a.instructions.md", 'applyTo: "**"', (), ""),
        (".claude/rules/a.md", 'paths:\n  - "db/**"\n  - "*.{sql,ddl}"', ("db/**", "*.{sql,ddl}"), ""),
        (".kiro/steering/a.md", 'inclusion: fileMatch\nfileMatchPattern: ["a/*", "b/*"]', ("a/*", "b/*"), ""),
        (".kiro/steering/a.md", "inclusion: manual", (), 'Only when asked for the rule "a"'),
        (".windsurf/rules/a.md", "trigger: model_decision\ndescription: Deploys", (), "Only when relevant (Deploys)"),
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: *.py", (), ""),
    ],
)
def test_a_rule_keeps_where_and_when_it_applies(imported, name, header, paths, condition):
    (one,) = imported(f"---\n{header}\n---\n- Drop the cache\n", name)

    assert (one.section or "", one.text, one.paths) == (condition, "Drop the cache", paths)


def test_a_nested_file_holds_for_its_folder(project, memory):
    for name in ("AGENTS.md", "web/AGENTS.md", "api/v2/CLAUDE.md", ".claude/CLAUDE.md", "docs/guide.md"):
        write(project / name, "- Run the tests\n")
    write(project / "web/.cursor/rules/ts.mdc", "---\nglobs: *.ts\n---\n- Run the tests\n")

    memory.import_([one.path for one in memory.import_().found])

    assert {one.topic: one.paths for one in memory.list().memories} == {
        "from-agents": (),
        "from-web-agents": ("web/**",),
        "from-api-v2-claude": ("api/v2/**",),
        "from-web-cursor-rules/ts": ("web/**/*.ts",),
    }


@pytest.mark.parametrize(
    "name",
    ["2024-03-05", "2024_03_05", "20240305", "2024年3月5日", "2024-03-05 Tuesday", "2024/03/05", "Mar 5th, 2024"],
)
def test_a_daily_note_goes_to_its_day_and_to_no_project(project, imported, name):
    (one,) = imported("# 2024-03-05\n## Rules\n- Never mind staging today\n## Next Steps\n", f"daily/{name}.md")

    assert (one.scope, one.topic, one.kind, one.section, one.project) == (
        "timeline",
        "2024-03-05",
        "note",
        "Rules",
        None,
    )


@pytest.mark.parametrize("to", [None, "global/diary"])
def test_two_days_stay_two(memory, tmp_path, to):
    for day in ("05", "06"):
        write(tmp_path / f"daily/2024-03-{day}.md", "- Staging is down\n")

    assert [memory.import_(tmp_path / "daily", to=to).added for _ in range(2)] == [2, 0]
    assert {one.created[:10] for one in memory.list().memories} == {"2024-03-05", "2024-03-06"}


def test_a_day_that_could_be_either_way_round_is_not_guessed(memory, tmp_path):
    assert memory.import_(write(tmp_path / "05-03-2024.md", "- Staging is down\n")).files[0].places[0][:6] == "global"
    assert "either way round" in memory.warnings[0]


NYGARD = "# 2. Order storage\n\nDate: 2021-04-01\n\n## Status\n\n{}\n\n## Context\n\nSeveral writers.\n\n"
NYGARD += "## Decision\n\nWe will use Postgres.\n"


@pytest.mark.parametrize(
    ("status", "kind", "said"),
    [
        ("Accepted", "decision", ""),
        ("Accepted\n\nSupersedes [1. Rejected ideas](1.md)", "decision", " (Accepted; Supersedes 1. Rejected ideas)"),
        ("Superceded by [3. Events](3.md)", "rejected", " (not in force: Superceded by 3. Events)"),
        ("已废弃", "rejected", " (not in force: 已废弃)"),
        ("Proposed", "note", " (not decided: Proposed)"),
    ],
)
def test_a_decision_record_is_one_dated_decision_with_its_reason(imported, status, kind, said):
    (one,) = imported(NYGARD.format(status), "adr/0002-order-storage.md")

    assert (one.text, one.kind) == (f"ADR 2: Order storage{said} — We will use Postgres.", kind)
    assert (one.reason, one.created[:10]) == ("Several writers.", "2021-04-01")


def test_options_that_lost_are_no_decisions(imported):
    source = """\
---
status: accepted
date: 2023-05-02
---
# Queue

## Considered Options

* Kafka
* [NATS](https://example.com)

## Decision Outcome

Chosen option: "NATS", because it is one binary.

## Pros and Cons of the Options

### Kafka

* Good, because it keeps history
"""
    decision, lost, background = imported(source, "0003-queue.md")

    assert (decision.kind, decision.text) == ("decision", 'Queue — Chosen option: "NATS"')
    assert decision.reason == "it is one binary."
    assert (lost.kind, lost.text) == ("rejected", "Kafka (for: Queue)")
    assert background.kind == "note" and "Kafka:\n- Good, because it keeps history" in background.text


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("USER.md", "Likes tea\n§\nWorks on Linux\n", ["Likes tea", "Works on Linux"]),
        ("2024_01_09.md", "---\ntitle: Jan 9th, 2024\n---\n\n-\n", []),
        ("Kafka.md", "# Kafka\n\n## Notes\n\n- [ ]\n\n## Open Questions\n", []),
        ("a.md", "<tool-context>\n\n- Fixed the cart\n\n</tool-context>\n<br>\n", ["Fixed the cart"]),
        ("a.md", "- [Setup](#setup)\n\n## Setup\n- Run make\n  collapsed:: true\n", ["Run make"]),
        ("Lin.md", "---\ntype: note\npermalink: lin\nrole: CTO\n---\n- Likes tea\n", ["role: CTO", "Likes tea"]),
    ],
)
def test_scaffolding_is_no_memory(imported, name, source, expected):
    assert texts(imported(source, name)) == expected


def test_json_that_is_not_imported_is_named(memory, tmp_path):
    document = {
        "observations": [{"content": "Chose NATS"}, {"title": "Summary", "content": ""}],
        "learnings": ["Retry on timeouts"],
        "prompts": [{"content": "fix the cart please"}],
        "glossary": [{"term": "SKU"}],
    }

    memory.import_(write(tmp_path / "dump.json", json.dumps(document)))
    empty, unknown = memory.warnings

    assert "1 empty entry" in empty and '"prompts", "glossary"' in unknown
    assert texts(memory.list().memories) == ["Chose NATS", "Retry on timeouts"]


def test_a_file_past_the_line_limit_is_refused_alone(memory, tmp_path):
    long, good = memory.import_([write(tmp_path / "a.md", "\n" * 1_000_001), write(tmp_path / "b.md", "- Tea\n")]).files

    assert "1,000,000 lines" in long.error and good.added == 1


def test_a_dry_run_shows_the_memories(mematrix, tmp_path):
    source = write(tmp_path / "go.mdc", "---\nglobs: *.go\n---\n## Errors\n- Never drop one\n")

    assert mematrix("import", source, "--dry-run").stdout.endswith(
        "\nglobal/from-go › Errors\n- Never drop one [convention · *.go]\n"
    )


@pytest.mark.parametrize(
    ("head", "kind"),
    [
        ("# Cache\n\n| Status | Date |\n|---|---|\n| Rejected | 2024-01-10 |\n", "rejected"),
        ("# Cache\n\n| Status | Date |\n|---|---|\n| Accepted | 2024-01-10 |\n", "decision"),
        ("# Cache\n\n| Field | Value |\n|---|---|\n| **Status** | Rejected |\n| Date | 2024-01-10 |\n", "rejected"),
        ("# Cache\n\n| Status | Proposed |\n|---|---|\n| Date | 2024-01-10 |\n", "note"),
        ("# Cache\n## Status\n| 日期 | 状态 |\n|---|---|\n| 2024-01-10 | 未通过 |\n", "rejected"),
        ("# Cache\n## Metadata\n- Status: Cancelled\n- Date: 2024-01-10\n", "rejected"),
        ("---\nstatus: not accepted\ndate: 2024-01-10\n---\n# Cache\n", "rejected"),
        ("---\nstatus: not yet accepted\ndate: 2024-01-10\n---\n# Cache\n", "note"),
        ("---\nstatus: accepted, not implemented\ndate: 2024-01-10\n---\n# Cache\n", "decision"),
    ],
)
def test_a_records_status_counts_however_it_is_laid_out(imported, head, kind):
    (one,) = imported(f"{head}\n## Context\nSlow.\n\n## Decision\nUse Memcached.\n", "adr/0004-cache.md")

    assert (one.kind, one.created[:10]) == (kind, "2024-01-10")


def test_the_latest_row_of_a_status_table_holds(imported):
    table = "| Date | Status | By |\n|-|-|-|\n| 2024-05-01 | Deprecated | Lin |\n| 2023-01-01 | Accepted | Bo |\n"

    record, background = imported(f"# Cache\n\n{table}\n## Decision\nUse Memcached.\n", "adr/0004-cache.md")

    assert record.kind == "rejected" and "By: Lin" in background.text and "Accepted, Bo" in background.text


def test_a_dead_json_entry_does_not_come_in_live(memory, tmp_path):
    entries = [
        {"text": "a", "is_deleted": True},
        {"text": "b", "metadata": {"deletedAt": "2024-01-01"}},
        {"text": "c", "expires_at": "2024-01-01"},
        {"text": "d", "superseded_by": "x"},
        {"text": "e", "is_active": False},
        {"text": "f", "key": "port", "status": "Archived"},
        {"text": "g", "expiration_date": "2999-01-01"},
        {"text": "h", "is_deleted": False, "superseded_by": None, "expires_at": 0, "active": True},
    ]

    memory.import_(write(tmp_path / "dump.json", json.dumps(entries)))

    assert "left out 3 deleted or expired entries" in memory.warnings[0]
    assert [(one.text, one.kind, one.expires and one.expires[:10]) for one in memory.list().memories] == [
        ("d (not in force: superseded)", "rejected", None),
        ("e (not in force: not active)", "rejected", None),
        ("port: f (not in force: archived)", "rejected", None),
        ("g", "fact", "2999-01-01"),
        ("h", "fact", None),
    ]


@pytest.mark.parametrize(
    "fold",
    [
        "<details><summary>Outdated instructions</summary>\n\n- Use npm\n\n</details>",
        "<details>\n<summary>Outdated instructions</summary>\n\n- Use npm\n</details>",
        "<details open>\n  <summary><b>Outdated instructions</b></summary>\nUse npm\n</details>",
        "<details>\n<summary>\nOutdated instructions\n</summary>\n\nUse npm\n\n</details>",
        "<details><summary>Outdated instructions</summary>Use npm</details>",
    ],
)
def test_a_summary_governs_what_it_folds_and_no_more(imported, fold):
    found = [(one.section, one.text) for one in imported(f"{fold}\n\n- Use pnpm\n")]

    assert found == [("Outdated instructions", "Use npm"), (None, "Use pnpm")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("%% ask Bo %%\n- Tea %%or not%%\n\n%%\nhidden\n\n- too\n%%\n- Milk\n", ["Tea", "Milk"]),
        ("- Use %%time and %%bash\n- Write `%% a %%`\n", ["Use %%time and %%bash", "Write `%% a %%`"]),
        ("%% never closed\n\nTea\n", ["%% never closed", "Tea"]),
        ("```mermaid\n%% a %%\n```\n", ["```mermaid\n%% a %%\n```"]),
        ("{{date}}\n\n- Tea\n\nMood:\n", ["Tea"]),
    ],
)
def test_a_hidden_comment_or_an_unfilled_field_is_no_memory(imported, source, expected):
    assert texts(imported(source)) == expected


def test_a_vaults_templates_are_passed_over_with_a_warning(memory, tmp_path):
    write(tmp_path / "vault/Templates/Daily.md", "# {{date}}\n\n- Drink water\n\nMood:\n")
    write(tmp_path / "vault/templates/Jinja.md", "- Escape {{ name }}\n")

    memory.import_(tmp_path / "vault")

    assert "is a template" in memory.warnings[0] and texts(memory.list().memories) == ["Escape {{ name }}"]


@pytest.mark.parametrize(
    ("name", "day"),
    [("2025-W10", "2025-03-03"), ("2025年第10周", "2025-03-03"), ("2025-03", "2025-03-01"), ("2025-Q2", "2025-04-01")],
)
def test_a_note_of_a_week_or_a_month_goes_to_its_first_day(imported, name, day):
    (one,) = imported("- 本周暂停发布\n", f"{name}.md")

    assert (one.scope, one.kind, one.created[:10], one.section) == ("timeline", "note", day, name)


def test_a_file_that_holds_only_our_block_is_not_offered(mematrix, project):
    mematrix("workspace", "add", "We use Postgres")
    mematrix("sync")
    assert mematrix.json("import")["found"] == []

    with (project / "AGENTS.md").open("a", encoding="utf-8") as file:
        file.write("\n- Use tabs\n")

    assert [one["path"] for one in mematrix.json("import")["found"]] == [str(project / "AGENTS.md")]


def test_a_files_title_stands_once_above_its_sections(mematrix, project, memory):
    source = "# Agent Instructions\n## Testing\n- Run make\n## Git\n### Main\n- Rebase\n# Never\n## Data\n- Drop it\n"
    memory.import_(write(project / "AGENTS.md", source))
    memory.sync()

    briefing, block = memory.recall().text, (project / "GEMINI.md").read_text("utf-8")

    assert briefing.count("Agent Instructions") == block.count("Agent Instructions") == 1
    assert "### Agent Instructions\n#### Testing\n- Run make" in briefing and "\n#### Git › Main\n- Rebase" in briefing
    assert "\n### Never › Data\n" in briefing and "\n#### Never › Data " in block
    assert memory.sync(check=True).ok and "Rebase" not in mematrix("hook", "gemini", stdin="{}").stdout


def test_the_option_that_won_is_not_rejected_with_the_other_alternatives(imported):
    record = "# ORM\nStatus: Accepted\n## Decision\nWe use Drizzle.\n## Alternatives\n- Prisma\n- Drizzle ORM\n"

    assert [one.text for one in imported(record) if one.kind == "rejected"] == ["Prisma (for: ORM)"]


@pytest.mark.parametrize("choice", ["Amazon Web Services instead of Heroku", "Not Heroku", "Heroku goes, for EC2"])
def test_an_option_that_a_choice_only_mentions_is_not_taken_for_the_winner(imported, choice):
    options = "## Considered Options\n* AWS\n* Heroku\n"
    source = f'# Host\n\nStatus: accepted\n\n{options}\n## Decision Outcome\nChosen option: "{choice}", because cost.\n'

    assert [one.kind for one in imported(source, "0003-host.md")] == ["decision", "note"]


def test_a_remark_after_a_list_of_rejections_is_no_rejection(imported):
    lost, remark = imported("## Rejected approaches\n- GraphQL\n\nWe went with REST instead.\n")

    assert (lost.kind, remark.kind, remark.section) == ("rejected", "fact", "Rejected approaches")
