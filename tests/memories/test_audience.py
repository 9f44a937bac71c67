"""An edit or a merge keeps a memory true of the projects and files that it was true of."""

import pytest

from mematrix import Mematrix, MematrixError, UsageError
from mematrix.features.caller import Caller
from mematrix.features.memories import correct


@pytest.fixture
def blog(tmp_path, git, clock):
    """The library in another repository."""
    (tmp_path / "blog").mkdir()
    git(tmp_path / "blog", "init")
    return Mematrix(cwd=tmp_path / "blog", now=clock)


@pytest.mark.parametrize(
    ("change", "project"),
    [
        ({"text": "Run the fast linter"}, "shop"),
        ({"kind": "convention"}, "shop"),
        ({"to": "timeline"}, "shop"),
        ({"pin": True}, "shop"),
        ({"to": "technical", "private": True}, "shop"),
        ({"to": "technical", "paths": "src/**"}, "shop"),
        ({"to": "technical"}, None),
        ({"kind": "preference"}, "shop"),
        ({"everywhere": True}, None),
    ],
)
def test_what_an_edit_does_to_the_tie(repo, memory, change, project):
    saved = memory.remember("Run the linter", kind="rule").memory

    assert memory.edit(saved.id, **change).memory.project == project
    if project is None:
        assert memory.restore(saved.id).memory.project == "shop"


def test_an_edit_from_another_project_keeps_the_tie_unless_it_is_private(repo, memory, blog):
    saved = memory.remember("Run the linter", kind="rule").memory

    assert blog.edit(saved.id, to="timeline", paths="src/**").memory.project == "shop"
    assert blog.edit(saved.id, private=True).memory.project == "blog"
    with pytest.raises(UsageError, match="--path"):
        blog.edit(saved.id, everywhere=True)


def test_a_value_for_every_project_stays_so_when_it_is_edited_or_moved(repo, memory):
    saved = memory.remember("dark", key="theme", everywhere=True).memory

    assert memory.edit(saved.id, text="light").memory.project is None
    assert memory.edit(saved.id, to="technical").memory.project is None


def test_a_memory_has_its_author_in_the_workspace_and_its_project_outside(project, memory, git):
    git(project, "config", "user.name", "Lin")
    saved = memory.remember("Run the linter", kind="rule", private=True, pin=True, paths="src/**").memory

    shared = memory.edit(saved.id, to="conventions").memory
    private = memory.edit(shared.id, private=True).memory

    assert (shared.scope, shared.project, shared.author) == ("project", None, "Lin")
    assert (private.topic, private.project, private.author) == ("preferences", "shop", None)
    assert (private.pinned, private.paths) == (True, ("src/**",))


def test_whoever_rewords_a_shared_memory_is_its_author_until_that_is_undone(project, clock, git):
    git(project, "config", "user.name", "Lin")
    first, second = (Mematrix(now=clock).workspace_add(text).memory.id for text in ("Ask me first", "Use tabs"))
    git(project, "config", "user.name", "Sam")
    memory = Mematrix(now=clock)

    assert memory.edit(first, tags="team").memory.author == "Lin"
    assert memory.merge(first, second).memory.author == "Sam"
    memory.restore(second)
    assert [one.author for one in memory.list().memories] == ["Lin", "Lin"]
    assert memory.edit(first, text="Never ask me").memory.author == "Sam"


def test_many_memories_move_into_the_workspace_at_once(repo, memory, clock):
    rule = memory.remember("Run the linter", kind="rule").memory
    port = memory.remember("8080", key="port").memory
    memory.workspace_init()

    correct.move_to_workspace(Caller(now=clock), {rule.id: "conventions", port.id: "project/state"})

    assert [(one.scope, one.topic) for one in memory.list().memories] == [
        ("project", "conventions"),
        ("project", "state"),
    ]
    assert memory.restore(rule.id).memory.project == "shop"


@pytest.mark.parametrize("options", [{"kind": "rule"}, {"kind": "rule", "private": True}, {"kind": "note"}])
def test_two_projects_memories_are_not_merged(project, memory, blog, options):
    ids = [one.remember(f"Deploy on day {n}", **options).memory.id for n, one in enumerate((memory, blog))]

    for pair in (ids, ids[::-1]):
        with pytest.raises(MematrixError, match="nothing was changed"):
            memory.merge(*pair)


def test_a_merge_keeps_the_tie_the_paths_and_the_pin_and_its_undo_parts_them(repo, memory):
    general = memory.remember("Write tests", kind="rule").memory
    narrow = memory.remember("Use pytest", kind="rule", paths="api/**", pin=True).memory

    both = memory.merge(general.id, narrow.id).memory
    assert (both.project, both.paths, both.pinned, len(memory.warnings)) == ("shop", ("api/**",), True, 1)
    memory.restore(narrow.id)

    found = [(one.text, one.project, one.paths, one.pinned) for one in memory.list().memories]
    assert found == [("Write tests", "shop", (), False), ("Use pytest", "shop", ("api/**",), True)]


def test_the_command_line_pins_unpins_and_sets_paths(repo, mematrix):
    saved = Mematrix().remember("I prefer tabs").memory

    pinned = mematrix.json("edit", saved.id, "--pin", "--path", "src/**")["memory"]
    cleared = mematrix.json("edit", saved.id, "--unpin", "--path", "", "--everywhere")["memory"]

    assert (pinned["pinned"], pinned["paths"], pinned["project"]) == (True, ["src/**"], "shop")
    assert (cleared["pinned"], cleared["paths"], cleared["project"]) == (False, [], None)


def test_an_expiry_in_m_says_that_it_was_read_as_months(memory):
    saved = memory.remember("Code freeze", kind="rule").memory

    memory.edit(saved.id, expires="30m")

    assert "read as months, which makes it 2028-08-18" in memory.warnings[0]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("I use port 8443 for the billing API here", {}),
        ("我用 8081 端口跑这个服务", {}),
        ("I use port 9000 for the admin UI", {"kind": "fact"}),
        ("I prefer tabs in this project", {}),
        ("Use yarn in this repo", {"kind": "preference"}),
        ("I never got the webhook to fire", {}),
        ("I prefer option B", {}),
        ("我喜欢这个方案", {}),
    ],
)
def test_what_i_say_of_the_work_in_hand_stays_with_its_project(repo, memory, text, options):
    assert memory.remember(text, **options).memory.project == "shop"


def test_a_rule_saved_in_no_project_says_that_it_holds_everywhere(home):
    assert "every project will see it" in Mematrix(cwd=home.anchor).remember("Never use port 3000").hint


def test_a_path_whose_folder_is_missing_is_named(repo, memory):
    (repo / "src/api").mkdir(parents=True)

    assert "No file matches 'api/*.py'" in memory.remember("Validate input", kind="rule", paths=["api/*.py"]).hint
    assert "No file" not in memory.remember("Log errors", kind="rule", paths=["src/api/**", "*.py"]).hint


def test_no_other_hint_hides_that_teammates_will_read_it(project, memory):
    hint = memory.remember("Validate every input", kind="rule", paths="nowhere/**").hint

    assert "No file matches" in hint
    assert "Teammates will read this" in hint
