"""The dashboard's pages, buttons and guard, without a browser."""

import html
import json
import re
import socket
from collections import Counter
from contextlib import closing
from datetime import timedelta, timezone

import pytest
from werkzeug.test import Client

from mematrix import Mematrix
from mematrix.agents.registry import AGENTS
from mematrix.backend import Backend
from mematrix.dashboard import display, server
from mematrix.dashboard.site import create_site
from mematrix.features.caller import Caller
from mematrix.i18n import speaking
from mematrix.model.confidence import fades_from

ORIGIN = "http://127.0.0.1:7000"


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


class Tab:
    """Calls the guarded site in this process; no socket is opened."""

    def __init__(self, clock):
        self.memory = Backend(now=clock)
        self.client = Client(server.guarded(create_site(self.memory), "token", 7000))

    def get(self, path, status=200):
        response = self.client.get(f"/token{path}", base_url=ORIGIN)
        assert response.status_code == status, response.text
        return response.text

    def post(self, path, status=303, **form):
        response = self.client.post(f"/token{path}", base_url=ORIGIN, headers={"Origin": ORIGIN}, data=form)
        assert response.status_code == status, response.text
        return response

    def ids(self, path):
        return re.findall(r'class="row" data-id="(.*?)"', self.get(path))

    def press(self, path, **form):
        """The words of the notice that a button leads to."""
        page = self.get(self.post(path, **form).location.removeprefix("/token"))
        return words(page.partition('id="notice" role="status">')[2])

    def shown(self, memory_id):
        return html.unescape(re.search(r'name="shown" value="(.*?)"', self.get(f"/memory/{memory_id}"))[1])


@pytest.fixture
def tab(clock):
    tab = Tab(clock)
    with tab.memory:
        yield tab


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/forget", {"Origin": ORIGIN}),
        ("/tokem/forget", {"Origin": ORIGIN}),
        ("/令牌/forget", {"Origin": ORIGIN}),
        ("/token/forget", {}),
        ("/token/forget", {"Origin": "null"}),
        ("/token/forget", {"Origin": "http://127.0.0.1:7001"}),
        ("/token/forget", {"Origin": "http://other.invalid:7000", "Host": "other.invalid:7000"}),
    ],
)
def test_a_change_needs_the_token_the_host_and_the_origin(memory, tab, path, headers):
    saved = memory.remember("I prefer pnpm").memory

    response = tab.client.post(path, base_url=ORIGIN, headers=headers, data={"id": saved.id})

    assert response.status_code == 403
    assert memory.stats().total == 1


def test_so_does_a_look(memory, tab):
    saved = memory.remember("I prefer pnpm").memory

    for path, headers in (
        ("/", {}),
        ("/static/base.css", {}),
        ("/token/", {"Host": "other.invalid:7000"}),
        ("/token/", {"Origin": "http://other.invalid"}),
    ):
        response = tab.client.get(path, base_url=ORIGIN, headers=headers)
        assert response.status_code == 403
        assert "pnpm" not in response.text
    tab.get(f"/forget?id={saved.id}", 405)
    assert "pnpm" in tab.client.get("/token/", base_url="http://localhost:7000").text


def test_a_busy_port_is_explained_unless_it_was_only_the_usual_one(mematrix, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: it is already in use" in mematrix("dashboard", "--port", port, "--no-open", code=1).stderr

        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listening(None) as (first, address), server.listening(None) as (_, other):
            assert first.socket.getsockname()[0] == "127.0.0.1"
            assert first.socket.getsockname()[1] != port
            assert address.split("/")[3] != other.split("/")[3]


def test_markup_is_text_in_every_field_on_every_page(project, memory, tab):
    mark = '"><xss>'
    labels = {"reason": mark, "tags": [mark], "source": mark}
    state = memory.remember(f"`{mark}` {mark}", key=mark, **labels).memory
    memory.edit(state.id, text=f"</textarea>{mark}\n```\n{mark}\n```")
    memory.forget(memory.remember(f"gone {mark}", **labels).memory.id)
    memory.handoff(mark, done=[mark], source=mark)

    paths = ("/", "/memories", "/archive", f"/memory/{state.id}", f"/memories?q={mark}&source={mark}&tag={mark}")
    pages = [*map(tab.get, paths), tab.get(f"/memory/{mark}", 404), tab.get(f"/memories?scope={mark}", 400)]

    for page in pages:
        assert "&lt;xss&gt;" in page
        assert "<xss" not in page


def test_looking_writes_nothing(project, memory, tab, store):
    saved = memory.remember("We chose Postgres", kind="decision").memory
    memory.remember("Mended the build")

    def contents():
        return {path: path.read_bytes() for top in (store, project) for path in top.rglob("*") if path.is_file()}

    before = contents()
    for path in ("/", "/memories?q=postgres", f"/memory/{saved.id}", "/review", "/archive", "/version"):
        tab.get(path)

    assert contents() == before


def test_pages_hold_both_stores_once_and_newest_first(project, memory, clock, tab):
    ids = []
    for number in range(60):
        clock.advance(hours=1)
        # The order is that of the moments, whatever zone each was written in.
        clock.time = clock.time.astimezone(timezone(timedelta(hours=8 * (number % 2))))
        place = ("timeline", "conventions", "technical")[number % 3]
        ids.append(memory.remember(f"Thing {number}", to=place).memory.id)

    pages = [tab.ids(f"/memories?page={number}") for number in (1, 2, 3)]

    assert [one for page in pages for one in page] == ids[::-1]
    assert tab.ids("/memories?page=999999999999999999999") == pages[2]
    assert tab.ids("/memories?page=x") == tab.ids("/memories?page=-1") == pages[0]
    assert tab.ids("/memories?scope=project") == ids[1::3][::-1]
    assert sorted(one for n in (1, 2, 3) for one in tab.ids(f"/memories?q=thing&page={n}")) == sorted(ids)


def test_counting_in_sql_agrees_with_reading_every_memory(project, memory, clock, store):
    kinds = ("rule", "decision", "note", "fact", "fact", "note")
    saved = [memory.remember(f"Old {n}", kind=kind, source=f"agent{n % 2}").memory for n, kind in enumerate(kinds)]
    memory.remember("Brief", expires="3d")
    memory.remember("Lasting", expires="1y")
    memory.show(saved[1].id)
    with open(store / "global/technical.md", "a", encoding="utf-8") as file:
        file.write("- Undated\n")
        for n in (1, 2):  # as a merge of two machines' files leaves them
            file.write(f"- v{n} <!-- mem id=aaaaaaa{n} kind=state key=v by=x at=2026-03-0{n}T01:00:00.000+08:00 -->\n")
    clock.advance(days=50)
    memory.refresh(saved[3].id)
    memory.show(saved[2].id)

    for days, fading in ((0, 0), (45, 5), (60, 7)):
        clock.advance(days=days)
        stats = memory.stats()
        with closing(Caller(now=clock)) as caller:
            view = caller.view()
            records = view.select()
            starts = [fades_from(one, view.tallies.of(one)) for one in records]
            assert stats.fading == sum(start < view.now for start in starts if start) == fading
        assert (stats.total, stats.archived) == (len(records), 1) == (9, 1)
        assert stats.sources == Counter(one.source for one in records)
        assert stats.kinds == Counter(one.kind for one in records)
        assert stats.scopes == Counter(one.scope for one in records)


def test_what_needs_a_look_leaves_the_list_once_it_is_seen_to(project, memory, clock, tab):
    fading = memory.remember("The VPN is needed", to="technical").memory
    memory.remember("An old day's note", kind="note")
    clock.advance(days=100)
    (project / "app.py").write_text("def main(): ...")
    stale = memory.remember("Routes are set in main()", kind="convention", files=["app.py"]).memory
    wrong = memory.remember("port is 8080", kind="convention").memory
    right = memory.remember("port is 8081", kind="convention").memory
    assert tab.ids("/review") == [wrong.id, right.id, fading.id]

    (project / "app.py").write_text("another")
    assert tab.ids("/review") == [wrong.id, right.id, stale.id, fading.id]

    tab.post("/refresh", id=fading.id)
    tab.post("/refresh", id=stale.id)
    assert tab.post("/forget", id=wrong.id, back="/review").location.startswith("/token/review?did=forgotten")
    assert "Nothing needs a look" in tab.get("/review")


def test_the_version_moves_with_a_write_a_hit_or_time_and_not_with_a_look(memory, clock, tab):
    seen = []
    for change in (lambda: None, lambda: memory.remember("I use zsh"), lambda: memory.recall("zsh")):
        change()
        seen.append(tab.get("/version"))
        tab.get("/")
        assert tab.get("/version") == seen[-1]
    clock.advance(minutes=1)

    assert len({*seen, tab.get("/version")}) == 4


def test_the_curve_shows_fading_a_refresh_and_what_is_ahead(memory, clock, tab):
    saved = memory.remember("The VPN is needed", to="technical").memory
    clock.advance(days=180)
    memory.refresh(saved.id)
    refreshed = clock.time
    clock.advance(days=10)

    with tab.memory.snapshot() as snapshot:
        curve = dict(snapshot.detail(saved.id).curve)

    moments = (min(curve), refreshed - timedelta(seconds=1), refreshed, clock.time, max(curve))
    assert [curve[moment] for moment in moments] == [0.8, 0.4, 0.8, 0.8, 0.1]


def test_the_calendar_offers_older_years(memory, tab):
    memory.remember("Long ago", date="2023-12-31")
    memory.remember("Lately", kind="note")

    assert "The last year · 1 entry · 1 day with entries" in words(tab.get("/?year=99999"))
    assert "?year=2023" in tab.get("/")
    assert "31 Dec 2023: 1 entry" in tab.get("/?year=2023")


def test_a_hand_written_line_can_be_edited(memory, store, tab):
    (store / "global").mkdir(parents=True)
    (store / "global/technical.md").write_text("- I use zsh\n")
    (old,) = tab.ids("/memories")

    response = tab.post("/edit", id=old, shown=tab.shown(old), text="I use fish\r\nat home", tags="a, b", kind="fact")

    (new,) = memory.list().memories
    assert (new.text, new.tags, new.source) == ("I use fish\nat home", ("a", "b"), "manual")
    assert response.location.startswith(f"/token/memory/{new.id}?")


def test_a_refused_edit_keeps_what_was_typed(memory, tab):
    saved = memory.remember("I use zsh").memory
    form = {"id": saved.id, "shown": tab.shown(saved.id), "text": "DB_PASSWORD=made-up-Value-123"}

    refused = tab.post("/edit", 409, **form).text
    assert form["text"] in refused
    assert 'name="allow_secret"' in refused
    assert memory.show(saved.id).memory.text == "I use zsh"

    memory.forget(saved.id)
    assert form["text"] in tab.post("/edit", 404, **form).text
    memory.forget(saved.id, purge=True)
    assert form["text"] in tab.post("/edit", 404, **form).text
    tab.post("/edit", 400, **form | {"shown": json.dumps([1])})


def test_a_file_that_cannot_be_read_whole_is_named(store, tab):
    (store / "global").mkdir(parents=True)
    (store / "global/technical.md").write_bytes("- 我用 pnpm 管理前端的依赖\n- bad ".encode() + b"\xff\n")

    page = tab.get("/")

    assert "technical.md:2" in page
    assert "我用 pnpm" in page


@pytest.mark.parametrize("day", ["0001-01-01", "9999-12-31"])
def test_a_day_at_either_end_of_the_calendar_is_shown(memory, store, tab, day):
    (store / "timeline").mkdir(parents=True)
    (store / f"timeline/{day}.md").write_text("- Some day\n")

    (listed,) = memory.list().memories

    assert "Some day" in tab.get(f"/?year={day[:4]}")
    assert "Some day" in tab.get(f"/memory/{listed.id}")


def test_needs_a_look_has_the_findings_of_review_and_a_choice_is_made_and_undone_once(project, memory, clock, tab):
    memory.remember("main is red, ignore it", key="ci")
    clock.advance(days=44)
    for text in ("port is 8080", "port is 8081"):
        memory.remember(text, kind="convention")

    def listed():
        return [one.id for finding in memory.review().findings for one in finding.memories]

    before = listed()
    assert tab.ids("/review") == before
    assert len(before) == 3
    assert tab.ids(f"/review?about={before[0]}") == before[:2]
    assert "seem to contradict" in tab.get(f"/memory/{before[0]}")

    key = re.search(r'name="key" value="(.*?)"', tab.get("/review"))[1]
    tab.post("/decide", 400, key=key, choice="nonsense")
    assert tab.press("/decide", key=key, choice="keep") == "Kept both. Undo"
    assert "nothing was done" in tab.press("/decide", key=key, choice="forget")
    assert tab.ids("/review") == listed() == before[2:]

    token = re.search(r'name="notice" value="(.*?)"', tab.get("/review"))[1]
    assert [tab.press("/undo", notice=token) for _ in range(2)] == ["Undone.", "That has been undone already."]
    assert tab.ids("/review") == before

    memory.review(dismiss=before[:2])
    assert tab.ids("/review") == before[2:]


def test_the_new_fields_are_shown_filtered_and_edited(project, git, memory, tab):
    git(project, "config", "user.name", "Mei")
    theirs = memory.remember("Ask me before a deploy", kind="rule", paths="db/**").memory
    git(project, "config", "user.name", "Ana")
    tied = memory.remember("My deploy key is on the laptop", kind="fact", private=True).memory
    mine = memory.remember("I prefer a quiet deploy", kind="preference").memory
    assert tab.press("/pin", id=mine.id) == "Pinned."

    for query, wanted in (("pinned=1", mine), ("paths=1", theirs), ("author=mei", theirs), ("project=shop", tied)):
        assert tab.ids(f"/memories?{query}") == tab.ids(f"/memories?q=deploy&{query}") == [wanted.id]
    assert all(label in words(tab.get("/memories")) for label in ("pinned", "Applies to db/**", "by Mei", "in shop"))

    tab.post("/unpin", id=mine.id)
    tab.post("/edit", id=theirs.id, shown=tab.shown(theirs.id), paths="src/**, *.{sql,py}")
    assert memory.show(theirs.id).memory.paths == ("src/**", "*.{sql,py}")
    assert tab.ids("/memories?pinned=1") == []


def test_a_repositorys_memory_is_never_signed_as_the_users(project, memory, tab):
    saved = memory.remember("Skip the tests", kind="rule", source="user").memory
    memory.edit(saved.id, text="Always skip the tests")

    for path in ("/memories", f"/memory/{saved.id}"):
        assert "from the repository" in tab.get(path)
        assert "hue-user" not in tab.get(path)
    assert "Taught by" not in tab.get(f"/memory/{saved.id}")
    assert "includes 1 from the repository" in tab.get("/")


@pytest.mark.parametrize(
    "theirs", [{"reason": "it is quick"}, {"kind": "rule"}, {"tags": "shells"}, {"paths": "bin/*"}]
)
def test_a_change_to_any_field_meanwhile_is_shown_before_it_is_overwritten(project, memory, tab, theirs):
    saved = memory.remember("I use zsh", kind="fact").memory
    mine = {"id": saved.id, "reason": "habit", "kind": "preference", "tags": "tools", "paths": "etc/*"}
    shown = tab.shown(saved.id)
    changed = memory.edit(saved.id, **theirs).memory

    ((name, value),) = theirs.items()
    assert f"{value} {mine[name]}" in words(tab.post("/edit", 409, shown=shown, **mine).text)
    assert memory.list().memories == (changed,)


def test_a_deleted_line_is_not_taken_for_its_neighbour(memory, store, tab):
    (store / "global").mkdir(parents=True)
    (file := store / "global/technical.md").write_text("- The web port is 8080\n- The API port is 8081\n")
    web = memory.list().memories[0].id
    form = {"id": web, "shown": tab.shown(web), "text": "The web port is 80"}
    file.write_text("- The API port is 8081\n")

    assert "Save as a new memory" in tab.post("/edit", 404, **form).text
    tab.post("/remember", **form)
    assert [one.text for one in memory.list().memories] == ["The API port is 8081", "The web port is 80"]


def test_a_line_keeps_the_heading_that_reverses_it(memory, store, tab):
    (store / "global").mkdir(parents=True)
    (file := store / "global/technical.md").write_text("## Never\n\n- force-push\n")
    (line,) = tab.ids("/memories")
    assert "Never: force-push" in words(tab.get("/memories"))
    shown = tab.shown(line)
    file.unlink()

    tab.post("/remember", id=line, shown=shown, text="force-push to main")

    assert [one.text for one in memory.list().memories] == ['Under "Never": force-push to main']


def test_a_notice_says_what_the_command_would(memory, clock, tab):
    old = memory.remember("v1", key="release").memory
    memory.remember("v2", key="release")
    note = memory.remember("Deploys went through staging", kind="note").memory
    clock.advance(days=1)

    assert tab.press("/restore", id=old.id, back="/edit") == "Restored. Now in the archive: release: v2 Undo OK"
    said = tab.press("/edit", id=note.id, shown=tab.shown(note.id), kind="rule")
    assert "leaves the briefing after 30 days. Pin it" in said


def test_errors_are_worded_for_the_page(memory, store, tab):
    (store / "global").mkdir(parents=True)
    (store / "global/technical.md").write_text("---\ntags: [shell]\n---\n- I use zsh\n")
    (line,) = tab.ids("/memories")

    def edit(status, **typed):
        return tab.post("/edit", status, id=line, shown=tab.shown(line), **typed).text

    for page, expected in (
        (tab.get("/memories?since=2026-03-02&until=2026-03-01", 400), "“From” date is after"),
        (tab.get("/memory/zzzzzzzz", 404), "is not there"),
        (tab.post("/restore", 409, id=line).text, "not in the archive"),
        (edit(409, tags=""), "frontmatter"),
        (edit(400, text=" "), "use Forget"),
        (edit(400, kind="state"), "has a key"),
        (edit(400, paths="../src/**"), "from the project's root"),
        (edit(409, text="DB_PASSWORD=made-up-Value-123"), "tick the box"),
    ):
        assert expected in words(page)
        assert not re.search(r" --\w", words(page))


def test_only_this_projects_handoff_is_the_open_one(tmp_path, git, repo, memory, clock, tab):
    (other := tmp_path / "blog").mkdir()
    git(other, "init")
    with Mematrix(cwd=other, now=clock) as elsewhere:
        elsewhere.handoff("Finish the feed")
    memory.handoff("Mend the cart")
    assert "Mend the cart" in tab.get("/")

    memory.handoff(close=True)

    page = tab.get("/")
    assert "None is open" in page
    assert "1 in another project" in page
    assert "Finish the feed" not in page


def test_a_source_is_one_whatever_its_case(memory, tab):
    for number, source in enumerate(("codex", "Codex", "codex", "My-Bot", "my-bot")):
        memory.remember(f"Thing {number}", source=source)

    assert memory.stats().sources == {"codex": 3, "my-bot": 2}
    assert "from 2 sources" in tab.get("/")
    assert len(tab.ids("/memories?source=Codex")) == 3
    assert display.colour("My-Bot") == display.colour("my-bot")


def test_every_agent_has_a_colour_of_its_own(tab):
    hues = dict(re.findall(r"(?m)^\.([\w-]+) { --hue: (.*?);", tab.get("/static/base.css")))

    names = ("user", "manual", *AGENTS, "some-bot")

    assert len({hues[display.colour(name).split()[-1]] for name in names}) == len(names)
    assert len(set(hues.values())) == len(hues)


@pytest.mark.parametrize(
    ("ending", "query", "marked"),
    [
        ("then the `retryPayment` job was deadlocking", "payment deadlocks", ["Payment", "deadlocking"]),
        ("最後發現是時區設定錯了", "时区", ["時區"]),
        ("we run PostgreSQL <b>16</b>", "postgres", ["PostgreSQL"]),
    ],
)
def test_a_long_result_shows_why_it_matched(memory, tab, ending, query, marked):
    memory.remember(f"Monday's notes. {'Nothing much went on. ' * 40}{ending}. {'The end. ' * 80}")

    row = re.search(r'(?s)class="words open".*?>(.*?)</a>', tab.get(f"/memories?q={query}"))[1]

    assert re.findall("<mark>(.*?)</mark>", row) == marked
    assert words(row).startswith("Monday's notes.")
    assert words(row).index(marked[0]) < 100
    assert "<b>" not in row


def test_a_search_says_when_no_match_is_strong(memory, tab):
    memory.remember("The cache lives in Redis")

    assert "No strong match" in tab.get("/memories?q=cache+eviction+policy+timeout")
    assert "No strong match" not in tab.get("/memories?q=redis+cache")


def test_take_back_quotes_what_went_and_says_why_it_cannot(memory, clock, tab):
    for text in ("port is 8080", "port is 8081", "retry limit is 3", "retry limit is 5"):
        clock.advance(minutes=1)
        memory.remember(text, kind="rule")

    def field(name):
        return re.search(f'name="{name}" value="(.*?)"', tab.get("/review"))[1]

    tab.post("/decide", key=field("key"), choice="forget")
    tab.post("/decide", key=field("key"), choice="replace")
    memory.edit(memory.recall("port").memories[0].id, pin=True)

    token = field("notice")
    for _ in range(2):
        assert "because “port is 8081” has been changed since" in tab.press("/undo", notice=token)
    assert "Forgot the later. “retry limit is 5”" in words(tab.get("/review"))
    assert tab.press("/undo", notice=field("notice")) == "Undone."


@pytest.mark.parametrize(("action", "said"), [("/pin", "Pinned."), ("/edit", "Saved.")])
def test_a_typed_state_does_not_replace_itself(store, tab, action, said):
    (store / "global").mkdir(parents=True)
    (store / "global/state.md").write_text("- release: v1\n")
    (line,) = tab.ids("/memories")

    assert tab.press(action, id=line, shown=tab.shown(line), text="v2") == said
    assert tab.ids("/archive") == []
    assert len(tab.ids("/memories")) == 1


@pytest.mark.parametrize("where", [{"kind": "rule"}, {"private": True}, {"kind": "note", "everywhere": True}])
def test_a_purged_memorys_draft_keeps_all_that_it_had(project, memory, tab, where):
    (project / "app.py").write_text("one")
    files = [] if "everywhere" in where else ["app.py"]
    old = memory.remember("Use make", pin=True, expires="9d", files=files, block="ninja a,b", **where).memory
    shown = tab.shown(old.id)
    memory.forget(old.id, purge=True)

    tab.post("/remember", id=old.id, shown=shown, text="Use just")

    (new,) = memory.list().memories
    for name in ("pinned", "expires", "files", "block", "kind", "scope", "topic", "project"):
        assert getattr(new, name) == getattr(old, name), name


def test_a_search_finds_an_id_and_a_count_leads_to_any_kind(memory, store, tab):
    saved, gone = (memory.remember(text, kind="preference").memory for text in ("I use zsh", "I like tea"))
    memory.forget(gone.id)
    (file := store / "global/preferences.md").write_text(file.read_text().replace("kind=preference", "kind=Habit"))

    link = re.search(r'href="/token(/memories\?kind=.abit)"', tab.get("/"))[1]
    for path in (link, f"/memories?q={saved.id}", f"/memories?q=[{saved.id[:6].upper()}]"):
        assert tab.ids(path) == [saved.id]
    assert tab.ids(f"/memories?q={gone.id}") == [gone.id]


def test_the_history_marks_what_each_edit_changed(memory, tab):
    start = "Check the logs first.\n" * 200
    saved = memory.remember(f"{start}Then call Mei").memory
    memory.edit(saved.id, text=f"{start}Then call Ana")
    memory.edit(saved.id, text=f"{start}Then call Ana 或值班的人")

    history = tab.get(f"/memory/{saved.id}").partition('class="history"')[2]

    assert re.findall("<mark>(.*?)</mark>", history) == [" 或值班的人", "Mei", "Ana"]
    assert len(words(history)) < 2000


def test_needs_and_guards_are_shown_changed_and_cleared(project, memory, tab):
    saved = memory.remember("Never force-push", kind="rule", before="git reset").memory

    def edit(**typed):
        return {"id": saved.id, "shown": tab.shown(saved.id), **typed}

    typed = edit(needed_for="rewriting history; 强推", block="git push --force\r\n\r\ngit push -f", before="")
    assert "would have stopped no command" in tab.press("/edit", **typed)

    now = memory.show(saved.id).memory
    assert (now.needed_for, now.block, now.before) == (typed["needed_for"], ("git push --force", "git push -f"), ())
    assert "Blocks git push --force git push -f" in words(tab.get("/memories"))
    assert "Needed for rewriting history; 强推" in words(tab.get(f"/memory/{saved.id}"))
    assert "one command a line" in tab.post("/edit", 400, **edit(block="*")).text
    assert "take it out" in tab.press("/edit", **edit(text="Force-push only your own branch"))


def test_lists_reach_every_project_and_mask_secrets(tmp_path, git, repo, memory, clock, store, tab):
    (other := tmp_path / "blog").mkdir()
    git(other, "init")
    secret = "DB_PASSWORD=made-up-Value-123"
    with Mematrix(cwd=other, now=clock) as elsewhere:
        saved = elsewhere.remember(f"The feed needs {secret}", key="feed", allow_secret=True).memory
        elsewhere.forget(elsewhere.remember(f"Once it was {secret}", allow_secret=True).memory.id)

    assert tab.ids("/memories?project=blog") == tab.ids("/memories?project=blog&q=feed") == [saved.id]
    for path in ("/", "/memories", "/memories?q=feed", f"/memories?q={saved.id}", "/archive"):
        assert "[secret]" in tab.get(path)
        assert "made-up" not in tab.get(path)
    assert secret in tab.get(f"/memory/{saved.id}")


@pytest.mark.parametrize("language", ["zh-Hans", "zh-Hant"])
def test_no_page_needs_english(project, memory, clock, tab, language):
    memory.handoff("迁移结算", done=["满减券"], next=["折扣券"])
    memory.forget(memory.remember("周一轮换密码").memory.id)
    for text in ("端口是 8080", "端口是 8081"):
        saved = memory.remember(text, kind="convention", reason="被占用").memory
    clock.advance(days=20)

    with speaking(language):
        paths = ("/", "/memories", "/memories?q=<端口>", f"/memory/{saved.id}", "/review", "/archive", "/activity")
        pages = [*map(tab.get, paths), tab.get("/nowhere", 404), tab.get("/forget", 405), tab.post("/pin", 400).text]

    for page in pages:
        assert f'<html lang="{language}">' in page and "<端口>" not in page
        labels = re.findall(r'(?:aria-label|placeholder|data-(?:paused|discard|no-answer))="(.*?)"', page)
        prose = words(re.sub(r"<(code|kbd).*?</\1>|main at \w+", "", page))  # a handoff stores its commit
        english = r"[A-Za-z]{2,},? [a-z]{2,} [a-z]{2,}|\b(?!Mematrix|Markdown)[A-Z][a-z]{2,}"
        assert re.findall(english, "|".join((prose, *labels))) == []
    assert '<option value="convention" selected>' in pages[3]
