"""A heading gives the lines under it their meaning, to `cat` as much as to recall."""

import re

import pytest

from mematrix import UsageError


@pytest.fixture
def notes(project):
    return project / ".mematrix/notes.md"


def unsigned(path):
    return re.sub(r" <!-- mem .* -->", "", path.read_text("utf-8"))


def test_a_new_memory_is_not_put_under_a_heading_that_reverses_it(notes, memory):
    notes.write_text("## Never do these\n\n- Push to main\n")

    outcomes = [memory.remember(text, kind="rule", to="notes").outcome for text in ("Push to main", "Sign releases")]

    assert outcomes == ["added", "added"]
    assert unsigned(notes) == "## Never do these\n\n- Push to main\n\n## Rules\n\n- Push to main\n- Sign releases\n"


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("Rejected approaches", "rejected"),
        ("2.1 **Coding RULES:**", "rule"),
        ("三、放弃的方案：", "rejected"),
        ("Don’ts", "rule"),
        *((heading, "fact") for heading in ("Abandoned carts", "Rejected payments", "Firewall rules", "放弃的购物车")),
    ],
)
def test_only_a_whole_listed_heading_gives_a_kind(notes, memory, heading, kind):
    notes.write_text(f"## Email\n### {heading}\n- Send it after a day\n", "utf-8")

    assert [one.kind for one in memory.list().memories] == [kind]


def test_new_memories_of_a_kind_gather_under_one_heading_that_ends_every_other(notes, memory):
    notes.write_text("# 本番ではしないこと\n\n### DB\n\n- Drop tables\n", "utf-8")
    for text, kind in (("Sign releases", "rule"), ("The pool leaks", "bug"), ("Tag builds", "rule")):
        memory.remember(text, kind=kind, to="notes")

    added = unsigned(notes).partition("- Drop tables\n")[2]
    assert added == "\n# Rules\n\n- Sign releases\n- Tag builds\n\n# Pitfalls\n\n- The pool leaks\n"


def test_a_signed_line_does_not_belong_to_a_heading_that_it_was_appended_below(notes, memory):
    notes.write_text("## Staging\n- Sign releases <!-- mem id=h1h1h1h1 kind=rule by=user -->\n")

    assert "Staging" not in memory.recall().text


def test_a_rejection_joins_the_rejected(notes, memory):
    notes.write_text("## Rejected\n\n- MongoDB\n")
    memory.remember("CouchDB", kind="rejected", to="notes")

    assert unsigned(notes) == "## Rejected\n\n- MongoDB\n- Rejected: CouchDB\n"


@pytest.mark.parametrize("section", ["staging", "production"])
def test_a_replaced_or_restored_line_returns_under_its_own_heading(notes, memory, section):
    text = "## Staging\n\n- Port is 8080\n\n## Production\n\n- Port is 443\n"
    notes.write_text(text)
    old = memory.recall(section).memories[0]

    new = memory.remember("Port is 1", replaces=old.id).memory
    assert (unsigned(notes), new.section) == (text.replace(old.text, "Port is 1"), old.section)
    memory.forget(new.id)
    memory.restore(new.id)

    assert unsigned(notes).split() == text.replace(old.text, "Port is 1").split()


def test_a_line_hidden_by_an_edited_copy_of_it_is_reported(notes, memory):
    memory.workspace_add("Sign every release")
    line = notes.read_text().splitlines()[-1]
    notes.write_text(f"{line}\n{line.replace('Sign every release', 'Review every change')}\n")

    memory.recall()

    assert "notes.md:1: line 2 has the same id" in memory.warnings[0]


def test_a_remark_after_a_list_of_rejections_is_no_rejection(notes, memory):
    notes.write_text("## Rejected approaches\n- GraphQL\n\nWe went with REST instead.\n\n- SOAP\n")

    assert [one.kind for one in memory.list().memories] == ["rejected", "fact", "rejected"]


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("**Never:**\n\n- Use default exports\n", "Never"),
        ("以下操作严禁执行：\n- Use default exports\n", "以下操作严禁执行"),
        ("Bad:\n\n```js\n// Use default exports\n```\n", "Bad"),
    ],
)
def test_a_typed_label_stays_with_the_lines_under_it(notes, memory, typed, label):
    notes.write_text(f"## Style\n{typed}\nImports are sorted.\n", encoding="utf-8")

    assert [one.section for one in memory.list().memories] == [f"Style › {label}"] * 2 + ["Style"]
    found = memory.recall("default exports").memories[0]
    assert memory.edit(found.id, pin=True).memory.section == f"Style › {label}"


def test_a_label_is_not_briefed_above_lines_that_are_not_its_own(notes, memory):
    notes.write_text("Never:\n- commit to main\n")
    memory.workspace_add("Run the tests")

    before, _, after = memory.recall().text.partition("### Never")

    assert "Run the tests" in before and "Never" not in before and "commit to main" in after


def test_a_label_that_holds_a_secret_is_not_copied_to_the_lines_under_it(notes, memory):
    notes.write_text("Log in with password Xk29fjq8!z and then:\n- open the admin page\n")

    memory.forget(memory.list().memories[0].id, purge=True)

    assert notes.read_text().strip() == "- open the admin page"


def test_forgetting_a_label_leaves_it_on_the_lines_under_it(notes, memory):
    notes.write_text("## Deploy\nOnly on staging:\n- run `make reset-db` first\n")

    memory.forget(memory.list().memories[0].id)

    assert [one.section for one in memory.list().memories] == ["Deploy › Only on staging"]


def test_replacing_a_label_leaves_it_on_the_lines_under_it(notes, memory):
    notes.write_text("Never:\n- Force-push\n")

    memory.remember("Do not do these", replaces=memory.list().memories[0].id)

    assert memory.recall("force-push").memories[0].section == "Never"


def test_a_correction_is_not_put_under_the_never_of_what_it_replaces(notes, memory):
    notes.write_text("## Git\n### Never\n- Commit directly to main\n")

    old = memory.list().memories[0].id

    with pytest.raises(UsageError, match="Never"):
        memory.remember("Commit directly to main or release", replaces=old)
    new = memory.remember("Changes go through a pull request", kind="rule", replaces=old).memory

    assert (new.kind, new.section) == ("rule", "Git") and "Never" not in memory.recall().text


def test_what_is_done_is_neither_merged_nor_reworded_into_a_rejection(project, memory):
    old = memory.remember("Retrying on a timeout", kind="rejected").memory.id
    new = memory.remember("We fail fast", kind="decision").memory.id

    for attempt in (
        lambda: memory.remember("We retry on a timeout now", replaces=old),
        lambda: memory.edit(old, text="We retry on a timeout now"),
        lambda: memory.merge(old, new, text="We fail fast, and don't retry"),
        lambda: memory.merge(new, old),
    ):
        with pytest.raises(UsageError):
            attempt()
    assert memory.edit(old, text="Retrying after a timeout").memory.kind == "rejected"
    assert memory.merge(new, old, text="We fail fast, and don't retry").memory.kind == "decision"


def test_a_label_that_loses_its_last_line_does_not_take_the_next_paragraph(notes, memory):
    notes.write_text("Never:\n- Deploy on Fridays\n\nRun the tests before you push.\nUse pnpm.\n")

    memory.forget(memory.recall("Fridays").memories[0].id)

    assert [one.text for one in memory.list().memories if one.section] == ["Never:"]
