// Keeps the page current. The server draws everything; this only fetches a page again and swaps its parts in.
"use strict";
{
  const POLL_MS = 1500;
  const TYPING_MS = 200;
  const NOTICE_MS = 10000;
  const byId = (id) => document.getElementById(id);
  const main = byId("main");
  let latest = 0; // of several requests under way, only the last one's answer is shown
  let pending = 0;
  let typingTimer, noticeTimer, shownPath;

  const isEditing = () => byId("editor")?.hidden === false;

  function setPulse(text) {
    if (byId("pulse").textContent !== text) byId("pulse").textContent = text;
    byId("pulse").dataset.state = text;
  }

  function announce(...nodes) {
    byId("notice").replaceChildren(...nodes);
    clearTimeout(noticeTimer);
    const expire = () => {
      if (byId("notice").matches(":hover, :focus-within")) noticeTimer = setTimeout(expire, NOTICE_MS);
      else byId("notice").replaceChildren();
    };
    noticeTimer = setTimeout(expire, NOTICE_MS);
  }

  function complain(text) {
    announce(Object.assign(document.createElement("div"), { className: "toast", textContent: text }));
  }

  function setAddress(address) {
    const url = new URL(address);
    for (const name of ["did", "id"]) url.searchParams.delete(name);
    url.hash = location.hash;
    history.replaceState(null, "", url);
    shownPath = url.pathname;
  }

  // Gives a function that puts the focus back on the same control, or on the row that took its row's place.
  function holdFocus() {
    const held = document.activeElement;
    const rows = () => [...main.querySelectorAll(".row")];
    const place = rows().indexOf(held.closest(".row"));
    const nameOf = (one) =>
      [one.closest(".row")?.dataset.id, one.id, one.getAttribute("href") ?? one.textContent].join();
    const name = nameOf(held);
    return () => {
      if (held.isConnected) return;
      const twin = [...document.querySelectorAll("a, button, summary")].find((one) => nameOf(one) === name);
      const neighbour = rows()[Math.min(place, rows().length - 1)]?.querySelector(".open");
      (twin ?? neighbour ?? main).focus({ preventScroll: true });
    };
  }

  function swap(page) {
    const restoreFocus = holdFocus();
    const scrolled = byId("calendar")?.scrollLeft;
    if (byId("warnings")?.open) page.getElementById("warnings")?.setAttribute("open", "");
    // A filter that is being used must not be replaced under the user's hands.
    const isFiltering = byId("filters")?.contains(document.activeElement) && page.getElementById("results");
    for (const id of isFiltering ? ["tabs", "found", "results"] : ["tabs", "main"]) {
      const fresh = page.getElementById(id);
      if (fresh.innerHTML !== byId(id).innerHTML) byId(id).replaceChildren(...fresh.childNodes);
    }
    main.dataset.version = page.getElementById("main").dataset.version;
    document.title = page.title;
    if (scrolled && byId("calendar")) byId("calendar").scrollLeft = scrolled;
    restoreFocus();
  }

  async function load(address, options, show) {
    const turn = ++latest;
    pending++;
    try {
      const response = await fetch(address, options);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      if (!page.getElementById("main")) throw new Error("refused");
      if (turn === latest || options.method === "POST") show(page, response);
    } finally {
      pending--;
    }
  }

  async function poll() {
    try {
      if (!document.hidden) {
        const { version } = await (await fetch(`${document.body.dataset.root}/version`)).json();
        setPulse(isEditing() ? "Paused" : "Live");
        if (version !== main.dataset.version && !pending && !isEditing()) {
          await load(location.href, {}, (page) => {
            if (isEditing()) return;
            swap(page);
            main.dataset.version ||= version; // an error page has none
          });
        }
      }
    } catch {
      setPulse("Stopped");
    }
    setTimeout(poll, POLL_MS);
  }

  function search() {
    clearTimeout(typingTimer);
    const form = byId("search");
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    const address = `${form.action}?${query}`;
    load(address, {}, (page) => {
      if (!byId("results")) history.pushState(null, "", address);
      setAddress(address);
      swap(page);
      scrollTo(0, 0);
    }).catch(() => setPulse("Stopped"));
  }

  function onInput(event) {
    // An input method's half-typed Pinyin is not a query.
    if (event.target.form?.id !== "search" || event.isComposing || isEditing()) return;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(search, TYPING_MS);
  }

  async function change(form) {
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    try {
      await load(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) }, (page, response) => {
        const problem = page.getElementById("problem");
        if (problem) return complain(problem.textContent);
        if (response.redirected) setAddress(response.url);
        swap(page);
        announce(...page.getElementById("notice").children);
      });
    } catch {
      complain("The dashboard did not answer. Run mematrix dashboard again, and open its new address.");
    }
    form.ariaBusy = null;
  }

  document.addEventListener("input", onInput);
  document.addEventListener("compositionend", onInput);
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    if (event.target.method === "post") change(event.target);
    else search();
  });
  // The search box can move to another address without a load, so going back needs one.
  addEventListener("popstate", () => location.pathname !== shownPath && location.reload());
  setAddress(location.href);
  announce(...byId("notice").children);
  setTimeout(poll, POLL_MS);
}
