"""`review` finds what needs a decision, decides nothing unasked, and asks each question once."""

import json
import shutil
from pathlib import Path

import pytest

from mematrix import Mematrix, MematrixError
from mematrix.features.review import finding
from mematrix.store.index import database

PORTS = ("The API port is 8080", "The API port is 8081")
OWNERS = ("Alice owns the billing module", "The billing module is now owned by Bob")


def found(memory):
    return [(one.check, *(each.text for each in one.memories)) for one in memory.review().findings]


def teach(memory, clock, *texts, **options):
    ids = []
    for text in texts:
        clock.advance(minutes=1)
        ids.append(memory.remember(text, force=True, **options).memory.id)
    return ids


def snapshot(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def other(tmp_path, git, clock):
    """The library in a second repository."""
    git(tmp_path, "init", "etl-jobs")
    with Mematrix(cwd=tmp_path / "etl-jobs", now=clock) as instance:
        yield instance


def test_an_untidy_memory_is_listed_from_the_most_harmful_and_nothing_changes(project, memory, clock, store):
    memory.remember("Invoices are rendered by wkhtmltopdf", kind="fact")
    clock.advance(days=60)
    memory.remember("main is red, ignore it", key="ci")
    memory.handoff("Finish the export")
    clock.advance(days=44)
    (project / "app.py").write_text("def main(): ...")
    memory.remember("The entry point is main()", kind="convention", files="app.py")
    (project / "app.py").write_text("two")
    teach(
        memory,
        clock,
        *PORTS,
        *OWNERS,
        "Squash commits before merging",
        "Squash your commits before merging them",
        kind="fact",
    )
    memory.remember("Never log card numbers", to="timeline")
    useful = memory.remember("Fixed the build with a clean cache").memory.id
    for _ in range(3):
        memory.show(useful)
    memory.remember("In shop, amounts are int64", kind="rule", to="preferences")
    before = snapshot(store, project)

    findings = found(memory)

    assert [one[0] for one in findings] == [
        *("contradiction", "stale", "quiet", "quiet", "superseded", "one-project"),
        *("lasting", "recalled", "duplicate", "fading"),
    ]
    assert (findings[0], findings[4]) == (("contradiction", *PORTS), ("superseded", *OWNERS))
    assert not any("forget" in one.remedy.split("`")[1] for one in memory.review().findings)
    assert snapshot(store, project) == before
    assert sorted(one.check for one in memory.doctor().findings if one.id) == sorted(one[0] for one in findings)


def test_two_reports_of_a_change_to_one_thing_are_paired(memory, clock):
    texts = ("Moved the nightly build to Jenkins", "Switched the nightly build to Buildkite")
    teach(memory, clock, *texts)

    assert [one[1:] for one in found(memory)] == [texts]


@pytest.mark.parametrize(
    ("check", "texts"),
    [
        ("contradiction", ("Signed URLs expire after 10 minutes", "Signed URLs expire after 20 minutes")),
        ("contradiction", ("缓存满了之后保留 10 分钟", "缓存满了之后保留 20 分钟")),
        ("superseded", ("Signed URLs expire after 10 minutes", "Signed URLs expire after an hour")),
    ],
)
def test_a_fact_that_only_looks_like_an_event_is_still_compared(memory, clock, check, texts):
    teach(memory, clock, *texts)

    assert found(memory) == [(check, *texts)]


def test_with_no_store_it_makes_none(memory, store):
    assert found(memory) == []
    assert not store.exists()


@pytest.mark.parametrize("options", [{"kind": "decision"}, {"kind": "fact"}, {}])
def test_one_projects_memories_are_compared_and_two_projects_are_not(repo, memory, other, clock, options):
    teach(other, clock, PORTS[1], OWNERS[0], **options)
    teach(memory, clock, PORTS[0], OWNERS[0], **options)
    assert found(memory) == found(other) == []

    teach(memory, clock, PORTS[1], **options)

    assert found(memory) == found(other) == [("contradiction", *PORTS)]


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (("Deployed version 1.2 to staging", "Deployed version 1.3 to staging"), {}),
        (("Upgraded the cart dependencies (#527)", "Upgraded the invoice dependencies (#559)"), {}),
        (("Moved the cart service to the new cluster", "Moved the invoice service to the new cluster"), {}),
        (("Reviewed 3 pull requests", "Reviewed 5 pull requests"), {}),
        (("Refactored cart service tests", "Refactored invoice service tests"), {}),
        (("Alice owns the billing module", "Refactored the billing module"), {}),
        (("把购物车服务迁到了新集群", "把发票服务迁到了新集群"), {}),
        (("The library supports Python 3.11", "The library supports Python 3.12"), {"kind": "fact"}),
        (("The API port is 8080", "The admin port is 8081"), {"kind": "fact"}),
        (("The export job fails on empty files", "The export job fails on huge files"), {"kind": "bug"}),
        (
            [f"The {name} service sends its logs to Loki" for name in ("cart", "mail", "auth", "feed", "tax")],
            {"kind": "fact"},
        ),
    ],
)
def test_events_series_and_additions_are_not_paired(memory, clock, texts, options):
    teach(memory, clock, *texts, **options)

    assert found(memory) == []


def test_rules_for_different_files_are_not_paired(project, memory, clock):
    teach(memory, clock, "Use tabs, not spaces", kind="rule", paths="**/*.go")
    teach(memory, clock, "Use spaces instead of tabs", kind="rule", paths="**/*.py")

    assert found(memory) == []


def test_a_state_is_quiet_from_when_it_was_last_said_confirmed_or_reworded(memory, clock):
    state = memory.remember("red", key="main", date="2026-01-10").memory.id
    memory.remember("frozen", key="releases", date="2026-01-10", expires="2027-01-01")
    for renew in (lambda: memory.refresh(state), lambda: memory.edit(state, text="amber")):
        memory.recall()
        assert found(memory) == [("quiet", "red")]
        renew()
        assert found(memory) == []
        clock.advance(days=15)


@pytest.mark.parametrize(
    ("rule", "is_found"),
    [
        ("Run make seed before the tests in this repo", True),
        ("这个项目的金额一律用分", True),
        ("Don't touch src/legacy/", True),
        ("Backfills of etl-jobs need a dry run", True),
        ("Never shop around for a second linter", False),
        ("Keep input/output code apart from logic", False),
    ],
)
def test_a_personal_rule_is_found_if_it_points_at_one_project(repo, memory, other, rule, is_found):
    (repo / "src" / "legacy").mkdir(parents=True)
    other.remember("Ran the nightly load")
    memory.remember(rule, kind="rule", to="preferences")

    assert found(memory) == [("one-project", rule)] * is_found


def test_the_remedies_that_move_a_memory_settle_their_findings(repo, memory, mematrix):
    mematrix("remember", "Never log card numbers", "--to", "timeline")
    memory.remember("In shop, amounts are int64", kind="rule", to="preferences")

    for one in Mematrix().review().findings:
        mematrix(*one.remedy.split("`")[1].split()[1:])

    assert found(memory) == []
    assert [(one.scope, one.project) for one in memory.list().memories] == [("global", "shop")] * 2


def test_an_imported_line_that_has_left_its_file_is_found(project, memory):
    (project / "CLAUDE.md").write_text("- Run the linter first\n- Deploy with Capistrano\n")
    memory.import_("CLAUDE.md")
    assert found(memory) == []

    (project / "CLAUDE.md").write_text("- Run the linter first\n")

    assert found(memory) == [("left-source", "Deploy with Capistrano")]


@pytest.mark.parametrize(
    ("text", "lost"),
    [
        ("Call retry_charge, and never write your own loop", "retry_charge"),
        ("Sessions are kept in Redis", "Redis"),
        ("会话存在redis里", "redis"),
        ("Gateway.open is slow", "Gateway"),
        ("The API listens on 8080 and serves /v1/orders", "8080, /v1/orders"),
        ("Pass --dry-run first", "--dry-run"),
        ("Call `refund` and not the SDK's refundAll", None),
        ("Keep this file simple", None),
    ],
)
def test_a_memory_is_stale_only_once_its_file_has_lost_a_name_that_it_had(project, memory, text, lost):
    code = "import redis  # simple\nGateway(8080, '/v1/orders', '--dry-run')\ndef retry_charge(): refund()\n"
    (source := project / "pay.py").write_text(code)
    saved = memory.remember(text, kind="convention", files="pay.py").memory
    source.write_text(f"import os\n{code}")
    assert found(memory) == []

    source.write_text("def retry_charge_later(): refund()\n")

    assert memory.list().memories[0].stale == (lost and f"pay.py has lost {lost} since this was written.")
    memory.refresh(saved.id)
    source.write_text("refund()\n")
    assert found(memory) == []


def test_for_a_tie_of_an_earlier_version_git_says_which_names_the_file_had(project, memory, git):
    (source := project / "pay.py").write_text("def retry_charge(): ...\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Pay")
    line = "- Call retry_charge, not chargeAgain <!-- mem id=b6gnhvsd kind=bug by=codex files=pay.py@a480f471 -->\n"
    (project / ".mematrix" / "troubleshooting.md").write_text(line)
    assert memory.list().memories[0].stale is None

    source.write_text("def charge(): ...\n")

    assert memory.list().memories[0].stale == "pay.py has lost retry_charge since this was written."


def test_a_path_that_the_project_has_lost_is_asked_about_until_it_is_confirmed(
    project, memory, clock, git, monkeypatch
):
    def commit():
        monkeypatch.setenv("GIT_COMMITTER_DATE", clock().isoformat())
        git(project, "add", "-A")
        git(project, "commit", "-m", "Change")
        clock.advance(days=1)

    (project / "scripts").mkdir()
    (project / "scripts/ship.sh").write_text("true")
    commit()
    (lost,) = teach(memory, clock, "Release with ./scripts/ship.sh.", kind="convention")
    teach(memory, clock, "Keep input/output code out of Node.js and dist/main.js", kind="convention")
    shutil.rmtree(project / "scripts")
    commit()
    teach(memory, clock, "Nobody should bring scripts/ back", kind="convention")

    (asked,) = memory.review().findings

    assert asked.problem == "This mentions scripts/ship.sh, which a commit has since moved or removed."
    memory.refresh(lost)
    assert found(memory) == []


def test_a_month_old_fact_that_sounds_passing_is_offered_for_retiring_once(repo, memory, clock):
    passing = ("Staging is down for an upgrade", "小王这周请假")
    ids = teach(memory, clock, *passing, "Prices are stored in cents", "Page Kim if the queue is down")
    teach(memory, clock, "The office is broken into three floors", pin=True)
    assert found(memory) == []
    clock.advance(days=100)
    assert [one for one in found(memory) if one[1] in passing] == [("passing", text) for text in passing]
    assert [one[0] for one in found(memory)].count("passing") == 2

    memory.edit(ids[0], kind="note", to="timeline")
    memory.refresh(ids[1])

    assert "Staging" not in memory.recall().text and "Staging" in memory.recall("staging").text
    clock.advance(days=40)
    assert found(memory) == []  # The briefing has kept the others from fading.


def test_the_model_pairs_only_rivals_and_hears_what_passes(meaning, memory, clock):
    teach(memory, clock, "I use Vim", "I use MySQL", "I prefer tabs", "I like Rust", "I use Neovim now")
    teach(memory, clock, remark := "The import job got stuck halfway, so I restarted it", "Prices are stored in cents")
    clock.advance(days=31)

    assert [one[1:] for one in found(memory)] == [("I use Vim", "I use Neovim now"), (remark,)]


def test_a_secret_is_never_shown(memory, store):
    (store / "global").mkdir(parents=True)
    (store / "global/notes.md").write_text("".join(f"- DB_PASSWORD=made-up-Value-{n}\n" for n in (123, 124)))

    assert found(memory) == []


def test_a_dismissal_holds_until_a_memory_changes(memory, clock):
    first, second = teach(memory, clock, *PORTS, to="technical")

    result = memory.review(dismiss=[second, first[:5]])

    assert ([one.check for one in result.dismissed], result.findings) == (["contradiction"], ())
    memory.refresh(first)
    memory.restore(memory.forget(second).memories[0].id)
    assert found(memory) == [] == [one for one in memory.doctor().findings if one.id]
    memory.edit(second, text="The API port is 9000")
    assert found(memory) == [("contradiction", PORTS[0], "The API port is 9000")]


def test_dismissing_a_pair_leaves_its_memories_other_findings(memory, clock):
    ids = teach(memory, clock, *PORTS, to="technical")
    clock.advance(days=100)

    assert [one.check for one in memory.review(dismiss=ids).findings] == ["fading"] * 2
    assert [one.check for one in memory.review(dismiss=ids[0]).findings] == ["fading"]


def test_hand_written_lines_are_dismissed_without_being_touched(memory, store):
    (store / "global").mkdir(parents=True)
    (notes := store / "global/notes.md").write_text(typed := "".join(f"- {text}\n" for text in PORTS))
    ids = [one.id for one in memory.review().findings[0].memories]

    memory.review(dismiss=ids[0])

    assert notes.read_text() == typed
    memory.refresh(ids[1])  # which gives it a new id
    assert found(memory) == []


def test_an_unknown_id_dismisses_nothing_and_one_with_no_finding_says_so(memory, clock):
    ids = teach(memory, clock, *PORTS, "I use pnpm", to="technical")

    with pytest.raises(MematrixError, match="No memory has the id"):
        memory.review(dismiss=[*ids[:2], "zzzzzzzz"])
    assert memory.review(dismiss=ids[2]).dismissed == ()
    assert "nothing to dismiss" in memory.warnings[0]
    assert len(found(memory)) == 1


def test_two_clones_dismissals_merge_without_conflict(project, memory, clock, git, tmp_path):
    ids = teach(memory, clock, *PORTS, *OWNERS, to="project/notes")
    git(project, "add", ".")
    git(project, "commit", "-m", "Remember")
    git(tmp_path, "clone", project, clone := tmp_path / "clone")
    with Mematrix(tmp_path / "teammate", clone, clock) as teammate:
        teammate.review(dismiss=ids)
    memory.review(dismiss=ids[:2])
    for folder in (project, clone):
        git(folder, "add", ".")
        git(folder, "commit", "-m", f"Dismiss in {folder.name}")

    git(project, "pull", "--no-rebase", "--no-edit", clone)

    assert found(memory) == []


def test_a_dismissal_that_involves_a_personal_memory_is_personal(project, memory, clock, store):
    ids = teach(memory, clock, PORTS[0], to="project/notes") + teach(memory, clock, PORTS[1], kind="fact", private=True)
    before = snapshot(project / ".mematrix")

    assert memory.review(dismiss=ids).findings == ()

    assert snapshot(project / ".mematrix") == before
    shutil.move(store / ".dismissed", project / ".mematrix")
    assert found(memory) == [("contradiction", *PORTS)]


def test_a_project_cannot_redirect_its_dismissals(project, memory, clock):
    ids = teach(memory, clock, *PORTS, to="project/notes")
    (project / "src").mkdir()
    (project / ".mematrix" / ".dismissed").symlink_to(project / "src", target_is_directory=True)

    with pytest.raises(MematrixError, match="nothing was written"):
        memory.review(dismiss=ids)
    assert list((project / "src").iterdir()) == []


def test_the_cache_holds_no_words_follows_changes_and_may_be_damaged(memory, clock):
    teach(memory, clock, PORTS[0], OWNERS[0], to="technical")
    assert found(memory) == []
    ids = teach(memory, clock, PORTS[1], OWNERS[1], to="technical")
    expected = found(memory)
    (cache,) = Path(database.cache_folder()).glob("*review*.sqlite")
    assert len(expected) == 2 and b"billing" not in cache.read_bytes()

    cache.write_bytes(cache.read_bytes()[:5000])
    assert found(memory) == expected
    memory.forget(ids[0])
    assert found(memory) == expected[1:]
    memory.forget(ids[1], purge=True)
    assert not cache.exists()


def test_a_long_list_is_cut_and_dismissals_make_room(memory, clock, monkeypatch):
    monkeypatch.setattr(finding, "MOST", 2)
    ids = teach(memory, clock, "One thing", "Another matter", "A third subject", to="technical")
    clock.advance(days=100)

    assert len(found(memory)) == 2 and "Only the first 2" in memory.warnings[0]
    assert [one.memories[0].id for one in memory.review(dismiss=ids[0]).findings] == ids[1:]


def test_the_command_only_reports_when_it_is_not_at_a_terminal(mematrix):
    ids = [one.memory.id for one in Mematrix().remember_batch([{"text": text} for text in PORTS], to="technical")]

    printed = mematrix("review", stdin="r\n").stdout
    (shown,) = json.loads(mematrix("review", "--json").stdout)["findings"]

    assert "## Contradicting (1)" in printed and f"mematrix review --dismiss {ids[0]} {ids[1]}" in printed
    assert list(shown) == ["check", "memories", "problem", "remedy"]
    assert "go together" in mematrix("review", "--dismiss", code=2).stderr
    assert mematrix("review", "--dismiss", *ids).stdout.endswith("0 findings left.\n")


def test_the_model_pairs_other_wordings_and_hears_what_lasts(memory, clock, request):
    change = ("The client sends a heartbeat every 15 seconds", "客户端现在每 40 秒发一次心跳")
    dismissed = teach(memory, clock, *change, *OWNERS, to="technical")[2:]
    teach(memory, clock, "Timestamps in the database are in UTC", "The nightly build is red again", to="timeline")
    assert memory.review(dismiss=dismissed).findings == ()

    request.getfixturevalue("meaning")

    assert found(memory) == [("superseded", *change), ("lasting", "Timestamps in the database are in UTC")]


def test_a_missing_model_is_a_fault_and_review_goes_by_words(meaning, memory, clock):
    teach(memory, clock, *OWNERS, to="technical")
    (meaning / "model.safetensors").unlink()

    assert found(memory) == [("superseded", *OWNERS)]
    assert "model.safetensors: it is missing" in memory.warnings[0]
    assert [one.check for one in memory.doctor().findings if one.level == "fault"] == ["model"]


def test_a_name_that_a_mentioned_file_has_lost_makes_a_memory_stale(repo, memory, git):
    memory.remember("Call `retry_payment()` in pay.py after a Stripe timeout")

    for code, is_stale in (("def retry_payment(): ...", False), ("def pay_again(): ...", True)):
        (repo / "pay.py").write_text(code)
        git(repo, "add", "-A")
        git(repo, "commit", "-m", "Pay")
        assert ["retry_payment" in one.problem for one in memory.review().findings] == [True] * is_stale
