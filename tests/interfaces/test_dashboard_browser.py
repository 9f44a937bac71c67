"""The dashboard, used through headless Chromium."""

import json
import os
import shutil
import subprocess
import sys
import threading

import pytest

from mematrix import Mematrix
from mematrix.dashboard.server import listening

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed: pip install '.[dev]'")
expect = playwright.expect

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = [
    "--disable-background-networking",
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="No Chromium is on PATH. On Debian: apt-get install chromium")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    expect.set_options(timeout=30_000)
    settings = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS, env=None if os.name == "nt" else settings)


@pytest.fixture
def page(browser):
    """A tab that fails the test if a script throws, or if anything is asked of another host."""
    faults = []
    tab = browser.new_page()
    tab.on("pageerror", lambda error: faults.append(error))
    tab.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    tab.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    yield tab
    tab.close()
    assert [fault for fault in faults if not str(fault).startswith("data:")] == []


@pytest.fixture
def server():
    """The real command."""
    command = [sys.executable, "-m", "mematrix", "dashboard", "--port", "0", "--no-open", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            process.url = json.loads(process.stdout.readline())["url"]
            yield process
        finally:
            process.terminate()


@pytest.fixture
def url():
    """The same server in this process, which starts sooner."""
    with listening(0) as (running, address):
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield address
        running.shutdown()


@pytest.fixture
def agent():
    """Someone else who writes to the store."""
    with Mematrix(source="codex") as instance:
        yield instance


def save(agent, *lines, **options):
    return [one.memory.id for one in agent.remember_batch(({"text": line} for line in lines), force=True, **options)]


def held(agent):
    return sorted(memory.text for memory in agent.list().memories)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True).first


def begin_edit(page, text):
    button(page, "Edit").click()
    (box := page.locator("textarea[name=text]")).fill(text)
    return box


def texts(page):
    return expect(page.locator(".row .open"))


def test_search_forget_restore_and_watch_other_writers(agent, store, server, page):
    page.goto(server.url)
    expect(page.locator("h1")).to_have_text("Nothing is remembered yet")
    assert not store.exists()

    agent.remember("周五不发布新版本", kind="rule")
    agent.remember("I prefer pnpm", source="cursor")
    expect(page.locator("h1")).to_have_text("2 memories, from 2 sources")

    page.get_by_role("searchbox").fill("发布")
    texts(page).to_have_text(["周五不发布新版本"])
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_text("No memory matches")).to_be_visible()
    assert held(agent) == ["I prefer pnpm"]

    page.get_by_role("link", name="Archive", exact=True).click()
    expect(page.locator(".row")).to_contain_text("30 days left")
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("The archive is empty")).to_be_visible()
    assert "周五不发布新版本" in held(agent)

    page.get_by_role("link", name="Memories", exact=True).click()
    texts(page).to_have_count(2)
    markup = '<img src=x onerror="throw 1"><script>throw 2</script> & <b>bold</b>'
    with open(store / "global/technical.md", "a", encoding="utf-8") as file:
        file.write(f"- Typed by hand: {markup}\n")
    texts(page).to_have_text(["I prefer pnpm", "周五不发布新版本", f"Typed by hand: {markup}"])
    expect(page.locator(".row img, .row script")).to_have_count(0)

    page.get_by_label("Source").select_option("cursor")
    texts(page).to_have_text(["I prefer pnpm"])
    page.get_by_role("button", name="Forget").click()
    texts(page).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    texts(page).to_have_text(["I prefer pnpm"])
    assert not (store / ".usage").exists()

    server.terminate()
    expect(page.locator("#pulse")).to_have_text("Stopped")


def test_editing_by_keyboard_loses_neither_side_of_a_clash(agent, url, page):
    memory_id = agent.remember("Deploy with make ship").memory.id
    agent.remember("Lunch is at noon")
    page.goto(url)
    page.keyboard.press("/")
    page.keyboard.type("deploy")
    texts(page).to_have_text(["Deploy with make ship"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/memory/{memory_id}")

    page.keyboard.press("e")
    box = page.locator("textarea[name=text]")
    expect(box).to_be_focused()
    box.fill("用 make release 部署\n先跑测试")
    agent.edit(memory_id, text="Deploy with make deploy", reason="renamed")
    expect(page.locator("#pulse")).to_have_text("Paused")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("changed by someone else")
    expect(page.locator("h1")).to_have_text("Deploy with make deploy")
    expect(box).to_have_value("用 make release 部署\n先跑测试")

    page.get_by_role("button", name="Save").click()
    expect(page.locator("#notice")).to_have_text("Saved.")
    expect(page.locator(".history")).to_contain_text("Deploy with make deploy")
    saved = agent.show(memory_id).memory
    assert (saved.text, saved.reason, saved.source) == ("用 make release 部署\n先跑测试", "renamed", "codex")


def test_a_narrow_dark_screen_and_the_calendar(agent, url, page):
    agent.remember("Mended the build", date="7d")
    agent.remember(f"See docs/{'x' * 300} 和{'很长的句子' * 40}", source="agent-" * 20, tags="t" * 100)
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    for path in ("memories", "review", "archive", ""):
        page.goto(url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 340

    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    assert is_dark()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert not is_dark()

    page.locator('#calendar [tabindex="0"]').focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    texts(page).to_have_text(["Mended the build"])


def test_a_double_click_changes_one_memory_in_any_list(agent, url, page):
    save(agent, "Apples are red", "Ships sail east", "Cats sleep late", "Clocks tick", kind="fact")
    save(agent, "port is 8080", "port is 8081", "retry limit is 3", "retry limit is 5", kind="rule")
    agent.forget(*save(agent, "Old one", "Other old thing"))

    for path, name, left, gap in (
        ("review", "Forget the later", 7, 150),
        ("archive", "Restore", 8, 220),
        ("memories", "Forget", 7, 300),
    ):
        page.goto(url + path)
        box = button(page, name).bounding_box()
        for _ in range(2):
            page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
            page.wait_for_timeout(gap)
        expect(page.locator(".toast")).to_be_visible()
        expect(page.locator("body.settling")).to_have_count(0)
        assert len(held(agent)) == left

    button(page, "Undo").click()
    texts(page).to_have_count(8)


def test_a_choice_in_needs_a_look_and_its_undo(agent, url, page):
    save(agent, "port is 8080", kind="fact", date="3d")
    save(agent, "port is 8081", kind="fact")
    page.goto(url + "review")

    page.get_by_role("button", name="Replace the earlier").click()
    expect(page.locator("h1")).to_have_text("Nothing needs a look")
    assert held(agent) == ["port is 8081"]

    button(page, "Undo").click()
    texts(page).to_have_text(["port is 8080", "port is 8081"])


def test_a_draft_outlives_its_memory_being_forgotten_changed_or_erased(agent, url, page):
    (memory_id,) = save(agent, "I use zsh", kind="fact")
    page.goto(f"{url}memory/{memory_id}")
    box = begin_edit(page, "I use fish")
    page.get_by_label("Tags").fill("mine")
    agent.forget(memory_id)
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Restore it, then save again")
    button(page, "Restore").click()
    expect(page.locator("#notice")).to_have_text("Restored.")
    expect(box).to_have_value("I use fish")

    agent.edit(memory_id, tags="theirs", reason="faster")
    button(page, "Save").click()
    expect(page.locator("#clash td.words")).to_have_text(["faster", "no change, so theirs is kept", "theirs", "mine"])

    agent.forget(memory_id, purge=True)
    page.keyboard.press("Control+Enter")
    button(page, "Save as a new memory").click()
    expect(page.locator("#notice")).to_have_text("Saved.")
    (saved,) = agent.list().memories
    assert (saved.text, saved.reason, saved.tags, saved.kind) == ("I use fish", "faster", ("mine",), "fact")
    expect(page.locator("#drafts")).to_be_empty()


def test_a_draft_follows_a_hand_typed_line_that_is_reworded_in_its_file(agent, store, url, page):
    (store / "global").mkdir(parents=True)
    (file := store / "global/technical.md").write_text("- I use zhs at hom\n- I use bash at work\n")
    page.goto(url + "memories")
    page.get_by_role("link", name="I use zhs").click()
    box = begin_edit(page, "I use fish at home")

    file.write_text("- I use bash at work\n- I use zsh at hom\n")
    button(page, "Save").click()
    expect(page.locator("#clash td.words")).to_have_text(["I use zsh at hom", "I use fish at home"])

    file.write_text("- I use bash at work\n- I use zsh at home\n")
    page.reload()
    expect(page.locator("#clash td.words")).to_have_text(["I use zsh at home", "I use fish at home"])
    expect(box).to_have_value("I use fish at home")
    button(page, "Save").click()
    expect(page.locator("#notice")).to_have_text("Saved.")
    assert held(agent) == ["I use bash at work", "I use fish at home"]


def test_a_draft_is_kept_until_it_is_saved_or_cancelled(agent, url, page):
    (memory_id,) = save(agent, "I use zsh", kind="fact")
    page.goto(f"{url}memory/{memory_id}")
    box = begin_edit(page, "I use fish")

    page.keyboard.press("Escape")
    agent.edit(memory_id, text="I use zsh 5")
    expect(page.locator("h1")).to_have_text("I use zsh 5")
    page.keyboard.press("e")
    expect(box).to_have_value("I use fish")

    page.get_by_role("searchbox").fill("zsh")
    texts(page).to_have_count(1)
    page.get_by_role("searchbox").blur()
    page.keyboard.press("4")
    expect(page.locator("h1")).to_have_text("0 in the archive")
    page.get_by_role("link", name="I use fish").click()
    expect(box).to_have_value("I use fish")
    button(page, "Save").click()
    expect(page.locator("#clash")).to_contain_text("I use zsh 5")

    button(page, "Cancel").click()
    expect(page.locator("#clash")).to_have_count(0)
    page.reload()
    expect(box).to_have_value("I use zsh 5")
    expect(page.locator("#drafts")).to_be_empty()


def test_the_keyboard_and_back_keep_their_place(agent, url, page):
    save(agent, "Zebra crossing", "Yak shaving", *(f"Thing {number}" for number in range(20)))
    page.goto(url + "memories")
    rows = page.locator(".row .open")
    rows.nth(13).focus()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url("**/memory/*")
    page.go_back()
    page.keyboard.press("j")
    expect(rows.nth(15)).to_be_focused()

    page.keyboard.type("/zebra")
    texts(page).to_have_text(["Zebra crossing"])
    page.locator(".skip").press("Enter")
    page.keyboard.type("/yak")
    texts(page).to_have_text(["Yak shaving"])
    page.go_back()
    texts(page).to_have_text(["Zebra crossing"])
    expect(page.get_by_role("searchbox")).to_have_value("zebra")

    page.wait_for_load_state()
    page.keyboard.type("/yak")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url("**/memory/*")
    expect(page.locator("h1")).to_have_text("Yak shaving")


def test_a_live_update_leaves_the_selection_the_focus_and_the_scroll_alone(agent, url, page):
    save(agent, *(f"Thing {number}" for number in range(20)))
    page.goto(url + "memories")
    row = page.get_by_role("link", name="Thing 7", exact=True)
    row.focus()
    row.select_text()
    top = row.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    save(agent, "Something new", "And more")
    texts(page).to_have_count(22)

    assert page.evaluate("getSelection().toString()") == "Thing 7"
    assert row.bounding_box()["y"] == pytest.approx(top, abs=1)
    expect(row).to_be_focused()


def test_a_clash_comes_into_view_and_a_slow_save_drops_nothing(agent, url, page):
    steps = "Check the logs.\n" * 12
    (memory_id,) = save(agent, f"{steps}Call Mei", kind="fact")
    page.goto(f"{url}memory/{memory_id}")
    box = begin_edit(page, f"{steps}Call Ana")
    agent.edit(memory_id, text=f"{steps}Call Bo")
    button(page, "Save").click()
    expect(page.locator("#clash mark")).to_have_text(["Bo", "Ana"])
    expect(page.locator("#clash")).to_be_in_viewport(ratio=1)

    waiting = []
    page.route("**/edit", lambda route: waiting.append(route), times=1)
    with page.expect_request("**/edit"):
        button(page, "Save").click()
    page.get_by_label("Needed for").press_sequentially("an out")
    waiting[0].continue_()
    expect(page.locator("#notice")).to_have_text("Saved.")
    page.keyboard.type("age")
    expect(box).to_have_value(f"{steps}Call Ana")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#memory > .why")).to_have_text("Needed for an outage")


def test_the_overview_stays_still_and_pauses_for_a_selection(agent, url, page):
    save(agent, *(f"Thing {number}" for number in range(8)))
    agent.remember("v1", key="release")
    page.set_viewport_size({"width": 1200, "height": 400})
    page.goto(url)
    page.evaluate("scrollTo(0, 600)")
    page.locator(".state .words").select_text()
    place = page.evaluate("scrollY")
    assert place > 0

    agent.remember("green", key="ci")
    expect(page.locator(".state")).to_have_count(2)
    assert page.evaluate("[scrollY, String(getSelection())]") == [place, "v1"]

    agent.remember("v2", key="release")
    expect(page.locator("#pulse")).to_have_text("Paused")
    assert page.evaluate("String(getSelection())") == "v1"
    page.evaluate("getSelection().empty()")
    expect(page.locator(".state .words")).to_have_text(["v2", "green"])


def test_back_and_the_keys_go_on_from_what_was_in_view(agent, url, page):
    save(agent, "Yak shaving", *(f"Thing {number}" for number in range(24)))
    page.goto(url + "memories?q=thing")
    page.keyboard.press("j")
    page.evaluate("scrollTo(0, 700)")
    page.keyboard.type("/yak")
    texts(page).to_have_count(1)
    page.go_back()
    texts(page).to_have_count(24)
    page.wait_for_load_state()
    page.keyboard.press("j")
    expect(page.locator(".open:focus")).to_be_in_viewport()
    assert page.evaluate("scrollY") == pytest.approx(700, abs=80)

    page.evaluate("scrollTo(0, 0)")
    page.keyboard.press("j")
    expect(page.locator(".open").first).to_be_focused()


def test_a_date_is_not_searched_for_until_it_is_whole(agent, url, page):
    save(agent, "Mended the build", date="2020-03-12")
    save(agent, "Shipped it", date="2020-03-20")
    page.goto(url + "memories?since=2020-03-10")
    statuses = []
    page.on("response", lambda response: "/memories" in response.url and statuses.append(response.status))

    page.get_by_label("To", exact=True).press_sequentially("03152020", delay=250)

    texts(page).to_have_text(["Mended the build"])
    assert statuses == [200]
