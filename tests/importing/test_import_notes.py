"""Importing Markdown: context files, rule files and folders of notes."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from mematrix import Mematrix

GUIDE = """\
# CLAUDE.md

The shop sells tea.

## Testing

- Run the tests with `make test`
- Never skip a failing test

## Known issues

- The importer chokes on empty carts

## 约定

- 提交信息用英文
"""
LEARNED = [
    ("The shop sells tea.", "fact", None),
    ("Run the tests with `make test`", "fact", "Testing"),
    ("Never skip a failing test", "fact", "Testing"),
    ("The importer chokes on empty carts", "bug", "Known issues"),
    ("提交信息用英文", "convention", "约定"),
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def learned(memory):
    return [(one.text, one.kind, one.section) for one in memory.list().memories]


def test_a_context_file_keeps_its_headings_and_gets_kinds_and_a_signature(mematrix, project, memory):
    source = write(project / "CLAUDE.md", GUIDE)

    said = mematrix("import", "CLAUDE.md").stdout

    assert said == "Added 5 memories:\n  CLAUDE.md: 5 new → project/from-claude\n"
    assert learned(memory) == LEARNED
    assert {one.source for one in memory.list().memories} == {"import:CLAUDE.md"}
    assert "\n## Testing\n\n- Run the tests" in (project / ".mematrix/from-claude.md").read_text("utf-8")
    assert source.read_bytes() == GUIDE.encode()


@pytest.mark.parametrize("to", [None, "timeline", "conventions", "global/tea"])
def test_twice_adds_nothing_even_days_later(project, memory, clock, to):
    write(project / "CLAUDE.md", GUIDE)
    assert memory.import_("CLAUDE.md", to=to).added == 5
    before = {one.path: Path(one.path).read_bytes() for one in memory.list().memories}
    clock.advance(days=3)

    again = memory.import_("CLAUDE.md", to=to)

    assert (again.added, again.merged, again.duplicates) == (0, 0, 5)
    assert {one.path: Path(one.path).read_bytes() for one in memory.list().memories} == before


def test_what_two_files_or_the_store_share_is_kept_once(project, memory):
    memory.workspace_add("The shop sells tea")
    write(project / "CLAUDE.md", GUIDE)
    write(project / "AGENTS.md", GUIDE.replace("CLAUDE.md", "AGENTS.md") + "- 分支名用小写\n")

    result = memory.import_(["CLAUDE.md", "AGENTS.md"])

    assert [(file.added, file.duplicates) for file in result.files] == [(4, 1), (1, 5)]


def test_a_second_import_brings_new_lines_and_leaves_corrections_alone(project, memory):
    source = write(project / "CLAUDE.md", GUIDE)
    memory.import_(source)
    memory.edit(memory.list().memories[0].id, text="The shop sells tea and coffee.")
    write(source, GUIDE + "- 分支名用小写\n")

    assert memory.import_(source).added == 1
    assert "The shop sells tea." not in [text for text, _, _ in learned(memory)]


def test_a_dry_run_counts_and_writes_nothing(mematrix, store, tmp_path):
    said = mematrix("import", write(tmp_path / "CLAUDE.md", GUIDE), "--dry-run").stdout

    assert said.startswith("Would add 5 memories")
    assert not store.exists()


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + GUIDE.encode(),
        GUIDE.replace("\n", "\r\n").encode(),
        GUIDE.replace("\n", "\r").encode(),
        GUIDE.encode("utf-16"),
        GUIDE.encode("gbk"),
        GUIDE.replace("- ", "-\xa0").replace("# ", "#\xa0").encode(),
        GUIDE.replace("- ", "* ").rstrip().encode(),
        GUIDE.replace("- ", "+ ").replace("\n", "  \n").encode(),
    ],
    ids=["bom", "crlf", "cr", "utf-16", "gbk", "nbsp", "stars", "pluses"],
)
def test_a_file_reads_the_same_however_it_was_saved(memory, tmp_path, data):
    memory.import_(write(tmp_path / "notes" / "CLAUDE.MD", data).parent)

    assert learned(memory) == LEARNED


def test_our_own_block_is_skipped(memory, tmp_path):
    block = "<!-- MEMATRIX:START -->\n## Rules\n- From the block\n<!-- MEMATRIX:END -->\n"

    memory.import_(write(tmp_path / "AGENTS.md", f"- Above\n\n{block}\n- Below\n"))

    assert learned(memory) == [("Above", "fact", None), ("Below", "fact", None)]


def test_sync_then_import_then_sync_changes_nothing(mematrix, project):
    write(project / "CLAUDE.md", GUIDE)
    mematrix("import", "CLAUDE.md")
    mematrix("sync")

    assert mematrix.json("import", "CLAUDE.md", "AGENTS.md", "GEMINI.md", ".cursorrules")["added"] == 0
    mematrix("sync", "--check")


def test_blocks_that_mean_nothing_alone_stay_with_their_neighbours(memory, tmp_path):
    text = """\
Never do these:

- Push to main
- Edit generated files

**Frontend**

- React

Start it with:

```sh
make run
```

A sentence that was wrapped at the margin by an editor, and that goes on
for another line.

## Deploys
### Only from CI
"""
    memory.import_(write(tmp_path / "a.md", text))

    assert learned(memory) == [
        ("Push to main", "rule", "Never do these"),
        ("Edit generated files", "rule", "Never do these"),
        ("React", "fact", "Frontend"),
        ("Start it with:\n\n```sh\nmake run\n```", "fact", None),
        ("A sentence that was wrapped at the margin by an editor, and that goes on for another line.", "fact", None),
        ("Only from CI", "fact", "Deploys"),
    ]


def test_a_rule_file_says_which_files_it_is_for(memory, tmp_path):
    text = "---\ndescription: How we write Go\nglobs: *.go\nalwaysApply: false\n---\n# Errors\n- Wrap them with %w\n"

    memory.import_(write(tmp_path / "go.mdc", text))

    assert learned(memory) == [("Wrap them with %w", "convention", "How we write Go › Errors")]
    assert memory.list().memories[0].paths == ("*.go",)


def test_cursorrules_of_bare_lines(memory, tmp_path):
    memory.import_(write(tmp_path / ".cursorrules", "// Naming\nUse kebab-case for files\nKeep names short\n"))

    assert learned(memory) == [
        ("Use kebab-case for files", "convention", "Naming"),
        ("Keep names short", "convention", "Naming"),
    ]


def test_claude_codes_own_memory(project, memory, home):
    folder = home / ".claude/projects/-work-shop/memory"
    write(folder / "MEMORY.md", "- [Terse](terse.md) — keep it short\n- [Gone](gone.md) — its file is missing\n")
    header = "---\nname: Terse replies\ndescription: Keep it short\nmetadata:\n  type: feedback\n---\n"
    write(folder / "terse.md", f"{header}Skip the closing summary.\n\n**Why:** they read the diff\n")

    memory.import_(folder)

    found = {one.text: one for one in memory.list(all_projects=True).memories}
    assert len(found) == 3 and "[Gone](gone.md) — its file is missing" in found
    one = found["Skip the closing summary."]
    assert (one.reason, one.kind, one.section) == ("they read the diff", "preference", "Terse replies")
    assert (one.scope, one.source) == ("global", "import:claude-code")


def test_a_basic_memory_note(memory, tmp_path):
    text = "---\ntitle: Search\ntags: [db]\n---\n# Search\n- [decision] Use FTS5 #sqlite\n- related-to: [[Index]]\n"

    memory.import_(write(tmp_path / "search.md", text))

    assert learned(memory) == [
        ("[decision] Use FTS5 #sqlite", "fact", "Search"),
        ("related-to: [[Index]]", "fact", "Search"),
    ]
    assert memory.list().memories[0].tags == ("db",)


def test_a_folder_gives_a_topic_for_each_note_and_passes_over_the_rest(memory, tmp_path):
    bank = tmp_path / "memory-bank"
    write(bank / "techContext.md", "- Built on Django\n")
    write(bank / "sub/CLAUDE.md", "- Lint before committing\n")
    for name in (".techContext.md.swp", "techContext.md~", "#x.md", "logo.png", ".git/x.md", "node_modules/a/b.md"):
        write(bank / name, "- Not a note\n")

    memory.import_(bank)

    assert [one.topic for one in memory.list(all_projects=True).memories] == [
        "from-memory-bank/sub/claude-md",
        "from-memory-bank/techcontext",
    ]


def test_a_line_that_only_pulls_in_another_file_is_reported(memory, tmp_path):
    assert memory.import_(write(tmp_path / "CLAUDE.md", "@AGENTS.md\n")).added == 0
    assert "pulls in AGENTS.md" in memory.warnings[0]


def test_personal_files_never_reach_the_repository(project, memory, home, git):
    write(project / ".gitignore", "private/\n")
    (project / "vendor").mkdir()
    git(project / "vendor", "init")
    personal = [home / ".claude/CLAUDE.md", project.parent / "shop-notes.md", project / "CLAUDE.local.md"]
    personal += [project / "private/me.md", project / "vendor/AGENTS.md"]
    for number, path in enumerate(personal):
        write(path, f"- Personal thing {number}\n")
    write(project / "docs/team.md", "- Shared thing\n")

    memory.import_([*personal[:2], project])

    assert [one.text for one in memory.list(scope="project").memories] == ["Shared thing"]
    assert len(memory.list(scope="global", all_projects=True).memories) == len(personal)


def test_to_shares_a_personal_file_on_purpose(project, memory):
    memory.import_(write(project / "CLAUDE.local.md", "- Tabs in Makefiles\n"), to="conventions")

    assert [(one.scope, one.topic, one.kind) for one in memory.list().memories] == [
        ("project", "conventions", "convention")
    ]


def test_a_project_file_needs_a_workspace(mematrix, repo, store):
    write(repo / "CLAUDE.md", GUIDE)

    assert "workspace init" in mematrix("import", "CLAUDE.md", code=1).stderr
    assert not store.exists() and not (repo / ".mematrix").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_out_of_the_project_is_not_read_and_one_inside_is_read_once(project, memory, home):
    (project / "GEMINI.md").symlink_to(write(home / "diary.md", "- Private\n"))
    (project / "AGENTS.md").symlink_to(write(project / "CLAUDE.md", "- Shared\n"))

    result = memory.import_(["GEMINI.md", "CLAUDE.md", "AGENTS.md"])

    assert "links to somewhere outside" in result.files[0].error
    assert len(result.files) == 2 and learned(memory) == [("Shared", "fact", None)]


def test_the_store_is_not_imported_into_itself(project, memory):
    memory.workspace_add("Built on Django")

    assert "part of the memory already" in memory.import_(".mematrix/notes.md").files[0].error


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", b"- Fine\n- \xe4\xb8\xad\xe6\x96\x87 \x81\n", "a.md:2: A byte is not valid UTF-8"),
        ("a.md", b"- Fine\n\x00\x01\x02", "a.md: This is not a text file"),
        ("a.md", b"- Fine\n\n<!-- oops\n- Hidden\n", "a.md:3: This comment hides the rest"),
        ("a.md", b"- Fine\n<<<<<<< HEAD\n- A\n=======\n- B\n>>>>>>> b\n", "a.md:2: Git conflict markers"),
        ("a.md", b"- Fine\n- " + b"x" * 70_000, "a.md:2: This block is over the limit of 64 KiB"),
        ("a.md", b"- Fine\n" + b"- " * 70 + b"x\n", "a.md:2: It is nested over the limit of 64"),
        ("a.py", b"print('hello')\n", "a.py: This is not Markdown, JSON or SQLite"),
    ],
    ids=["byte", "binary", "comment", "conflict", "long", "deep", "code"],
)
def test_a_file_that_cannot_be_understood_is_named_and_the_others_come_in(mematrix, tmp_path, name, data, cause):
    done = mematrix("import", write(tmp_path / name, data), write(tmp_path / "good.md", "- Good\n"), code=1)

    assert cause in done.stderr
    assert mematrix.texts("list") == ["Good"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("a.md", "- Fine\n# Run\n```sh\ncd app\n{secret}\n```\n", 5),
        ("a.md", "- Fine\n## {secret}\n\n- Under it\n", 2),
        ("a.md", "---\ntitle: A\nnote: {secret}\n---\n- Fine\n", 3),
        ("a.json", '[\n{{"text": "Fine"}},\n{{"text": "Login",\n"reason": "{secret}"}}\n]', 4),
    ],
)
def test_a_secret_is_refused_by_sort_and_line_without_echo(mematrix, tmp_path, store, name, text, line):
    value = "made-up-Value-123"
    source = write(tmp_path / name, text.format(secret=f"DB_PASSWORD={value}"))

    done = mematrix("import", source, "--json", code=1)

    assert f"{name}:{line}: This seems to hold a password" in done.stderr
    assert value not in done.stdout + done.stderr
    assert not store.exists()
    assert mematrix.json("import", source, "--allow-secret")["added"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs a memory cap")
@pytest.mark.parametrize(
    ("sizes", "limit"),
    [({"a.jsonl": 4096}, "256 MiB"), ({"a.jsonl": 200, "b.jsonl": 200}, "256 MiB"), ({"a.md": 33}, "32 MiB")],
)
def test_too_much_is_refused_unread(tmp_path, sizes, limit):
    import resource

    for name, mebibytes in sizes.items():
        with open(tmp_path / name, "wb") as file:
            file.truncate(mebibytes << 20)

    done = subprocess.run(
        [sys.executable, "-m", "mematrix", "import", *sizes],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )

    assert done.returncode == 1 and f"over the limit of {limit}" in done.stderr


def test_a_topic_that_is_full_goes_on_in_another_file(memory, tmp_path, store):
    (store / "global").mkdir(parents=True)
    write(store / "global/from-big.md", f"<!-- {'x' * ((4 << 20) - 3000)} -->\n")
    source = write(tmp_path / "big.md", "".join(f"- Thing {number}\n" for number in range(30)))

    assert memory.import_(source).files[0].places == ("global/from-big", "global/from-big-2")
    assert len(memory.list().memories) == 30 and memory.import_(source).added == 0


def test_a_long_run_reports_progress_to_its_end(tmp_path):
    steps = []
    source = write(tmp_path / "big.md", "".join(f"- Thing {number}\n" for number in range(600)))

    Mematrix(progress=lambda label, done, total: steps.append(done / total)).import_(source)

    assert any(0 < step < 1 for step in steps) and steps[-1] == 1


def test_with_no_path_it_lists_what_it_finds_and_imports_nothing_unasked(mematrix, project, home, store):
    own = [home / ".claude/CLAUDE.md", home / ".claude/projects/-a/memory/a.md", home / ".codex/memories/MEMORY.md"]
    for path in (project / "AGENTS.md", *own):
        write(path, "- Something\n")
    write(project / "GEMINI.md", "")

    found = mematrix.json("import")["found"]

    assert [(one["path"], one["scope"]) for one in found] == [
        (str(project / "AGENTS.md"), "project"),
        *((str(path), "global") for path in (own[0], own[1].parent, own[2])),
    ]
    assert "Nothing was imported" in mematrix("import", stdin="all\n").stdout
    assert mematrix.texts("list") == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs a terminal")
def test_on_a_terminal_it_asks_which_to_import(mematrix, project):
    write(project / "CLAUDE.md", "- First\n")
    write(project / "AGENTS.md", "- Second\n")
    ours, theirs = os.openpty()
    os.write(ours, b"7\n2\n")

    subprocess.run([sys.executable, "-m", "mematrix", "import"], stdin=theirs, stdout=theirs, check=True, timeout=60)

    os.close(ours)
    os.close(theirs)
    assert mematrix.texts("list") == ["Second"]


SHAPES = ["# {}", "## {}", "### {}", "- {}", "  - {}", "1. {}", "{}", "{}:", "**{}**", "**Why:** {}", "> {}", "// {}"]
SHAPES += ["| {} |", "```\n{}\n```", "", "", "---", "title: {}", "{} — Why: so", "## " + "long " * 45 + "{}"]


@example(shapes=["---", "{}:", "---"])
@example(shapes=["---", "title: {}", "title: {}", "---"])
@given(shapes=st.lists(st.sampled_from(SHAPES), max_size=14))
def test_no_word_of_any_layout_is_lost_and_twice_adds_nothing(tmp_path_factory, shapes):
    folder = tmp_path_factory.mktemp("case")
    text = "\n".join(shape.format(f"word{number}x") for number, shape in enumerate(shapes))
    source = write(folder / "notes.md", text)

    with Mematrix(home=folder / "store") as memory:
        assert memory.import_(source).files[0].error is None
        kept = " ".join(f"{one.text} {one.reason} {one.section}" for one in memory.list().memories)
        assert set(re.findall(r"word\d+x", text)) <= set(re.findall(r"word\d+x", kept))
        assert memory.import_(source).added == 0
