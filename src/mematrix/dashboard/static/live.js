// Keeps the page current. The server draws everything; this only fetches a page again and takes over what differs.
import { draftFor, dropDrafts, fillEditor, hasDraft, idsOf, isEditing, keepDraft, resumeDraft, showEditor } from "./drafts.js";
import { disturbsSelection, morph } from "./morph.js";

const POLL_MS = 1500;
const TYPING_MS = 200;
const NOTICE_MS = 10000;
const SETTLING_MS = 500; // the longest gap that systems usually take for a double click
const byId = (id) => document.getElementById(id);
const main = byId("main");
let latest = 0; // of several requests under way, only the last one's answer is shown
let pending = 0;
let searching = null; // the search that is under way
let isNewSearch = true; // so that it gets a place of its own in the history
let isChanging = false;
let typingTimer, noticeTimer, settlingTimer, shownAddress;

function setPulse(state) {
  const pulse = byId("pulse");
  if (pulse.textContent !== pulse.dataset[state]) pulse.textContent = pulse.dataset[state];
  pulse.dataset.state = state;
}

function announce(...nodes) {
  const notice = byId("notice");
  notice.replaceChildren(...nodes);
  clearTimeout(noticeTimer);
  const expire = () => {
    if (notice.matches(":hover, :focus-within, :has(.lasting)")) noticeTimer = setTimeout(expire, NOTICE_MS);
    else notice.replaceChildren();
  };
  noticeTimer = setTimeout(expire, NOTICE_MS);
}

function complain(text) {
  announce(Object.assign(document.createElement("div"), { className: "toast", textContent: text }));
}

// The browser can't bring back the place in a search, since it tries before that search's results are there.
function noteScroll() {
  if (location.pathname + location.search === shownAddress) history.replaceState({ ...history.state, scroll: scrollY }, "");
}

function setAddress(address, { isNew = false } = {}) {
  if (isNew) noteScroll();
  const url = new URL(address, location);
  for (const name of ["did", "id", "notice"]) url.searchParams.delete(name);
  shownAddress = url.pathname + url.search;
  if (isNew) history.pushState(null, "", url);
  else history.replaceState(history.state, "", url);
}

// Takes no clicks for a moment, or with `Infinity` until it is called again.
function settle(ms = SETTLING_MS) {
  document.body.classList.add("settling");
  clearTimeout(settlingTimer);
  if (ms < Infinity) settlingTimer = setTimeout(() => document.body.classList.remove("settling"), ms);
}

// Gives a function that moves the focus, if its element has gone, to the row that took its place.
function holdFocus() {
  const held = document.activeElement;
  const links = () => [...main.querySelectorAll(".open")];
  const place = links().indexOf((held.closest(".finding") ?? held.closest(".row"))?.querySelector(".open"));
  return () => {
    if (document.activeElement === held) return;
    const neighbour = links()[Math.min(place, links().length - 1)];
    (held.isConnected ? held : (neighbour ?? main)).focus({ preventScroll: true });
  };
}

// Gives a function that scrolls what is in sight back to where it was, whatever came or went above it. A row in a
// column is no anchor, since following it would move the column beside it.
function holdScroll() {
  const top = (part) => part.getBoundingClientRect().top;
  const parts = scrollY ? [...main.querySelectorAll(".row:not(.columns *)"), ...main.children] : [];
  const inSight = parts.filter((part) => top(part) >= 0 && top(part) < innerHeight);
  const anchors = [...inSight, ...parts.filter((part) => top(part) < 0).reverse()];
  const tops = anchors.map(top);
  return () => {
    const at = anchors.findIndex((part) => part.isConnected);
    if (at >= 0) scrollBy(0, top(anchors[at]) - tops[at]);
  };
}

function swap(page) {
  const restoreFocus = holdFocus();
  byId("editor")?.remove(); // its fields would keep their old values
  morph(byId("tabs"), page.getElementById("tabs"));
  morph(main, page.getElementById("main"));
  document.title = page.title;
  resumeDraft();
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

const rowIds = (page) => [...page.querySelectorAll(".row")].map((row) => row.dataset.id);

function update(version) {
  return load(location.href, {}, (page) => {
    if (isEditing() || disturbsSelection(main, page.getElementById("main"))) return setPulse("paused");
    if (String(rowIds(page)) !== String(rowIds(document))) settle();
    const restoreScroll = holdScroll();
    swap(page);
    restoreScroll();
    main.dataset.version ||= version; // an error page has none
    setPulse("live");
    recoverDraft();
  });
}

async function poll() {
  try {
    if (!document.hidden) {
      const { version } = await (await fetch(`${document.body.dataset.root}/version`)).json();
      if (version !== main.dataset.version && !pending && !typingTimer && !isEditing()) await update(version);
      else setPulse(isEditing() ? "paused" : "live");
    }
  } catch {
    setPulse("stopped");
  }
  setTimeout(poll, POLL_MS);
}

function search() {
  typingTimer = clearTimeout(typingTimer);
  const form = byId("search");
  const query = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value && form.elements[name].validity.valid));
  const url = new URL(`${form.action}?${query}`);
  const mine = load(url, {}, (page) => {
    const isSame = url.pathname + url.search === shownAddress;
    setAddress(url, { isNew: !isSame && (isNewSearch || !byId("results")) });
    isNewSearch &&= isSame;
    swap(page);
    scrollTo(0, 0);
  })
    .catch(() => setPulse("stopped"))
    .finally(() => searching === mine && (searching = null));
  searching = mine;
}

export const isSearching = () => Boolean(typingTimer || searching);

// Resolves once the list shows the results for all that has been typed.
export async function searched() {
  while (isSearching()) {
    if (typingTimer) search();
    await searching;
  }
}

// On its way to 15 March 2026, a date is in the year 0002, or on the 1st and so before the other date.
function isHalfTyped({ type, form, validity }) {
  if (type !== "date") return false;
  const { since, until } = form.elements;
  return !validity.valid || (until.value && since.value > until.value);
}

function onInput(event) {
  // An input method's half-typed Pinyin is not a query.
  if (event.target.form?.getAttribute("id") !== "search" || event.isComposing) return;
  if (isHalfTyped(event.target)) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(search, TYPING_MS);
}

// `sent` are the ids of the draft that was posted, if one was, and `body` holds its fields as they were then.
function showOutcome(page, response, sent, body) {
  const problem = page.getElementById("problem");
  if (problem) return complain(problem.textContent);
  const isRefused = !response.redirected;
  const wasEditing = isEditing();
  const draft = sent.map(draftFor).find(Boolean) ?? {};
  const typedSince = Object.entries(draft).filter(([name, value]) => value !== body.get(name));
  const { name, selectionStart, selectionEnd } = document.activeElement;
  // A draft that was refused comes back in the page's own form, beside the memory as it is now.
  dropDrafts(sent);
  const address = isRefused ? page.getElementById("memory")?.dataset.address : response.url;
  if (address) setAddress(address + location.hash);
  swap(page);
  fillEditor(Object.fromEntries(typedSince));
  if (isRefused || typedSince.length) keepDraft();
  if (isRefused || (wasEditing && hasDraft())) {
    showEditor(true);
    const field = byId("editor").elements[name];
    field?.focus();
    if (Number.isInteger(selectionStart)) field?.setSelectionRange(selectionStart, selectionEnd);
  }
  if (isRefused) main.querySelector("[role=alert]")?.scrollIntoView();
  announce(...page.getElementById("notice").children);
}

async function change(form) {
  if (isChanging) return;
  isChanging = true;
  form.ariaBusy = "true";
  settle(Infinity);
  try {
    const body = new URLSearchParams(new FormData(form));
    const show = (page, response) => showOutcome(page, response, idsOf(form.closest("#editor")), body);
    await load(form.action, { method: "POST", body }, show);
  } catch {
    complain(byId("notice").dataset.noAnswer);
  }
  form.ariaBusy = null;
  isChanging = false;
  settle();
}

// When a draft's memory is no longer at its address, the server finds what became of it.
function recoverDraft() {
  const id = byId("missing")?.textContent;
  if (!draftFor(id)) return;
  const options = { method: "POST", body: new URLSearchParams(draftFor(id)) };
  const show = (page, response) => showOutcome(page, response, [id], options.body);
  load(`${document.body.dataset.root}/draft`, options, show).catch(() => setPulse("stopped"));
}

document.addEventListener("input", onInput);
document.addEventListener("compositionend", onInput);
document.addEventListener("focusout", (event) => isHalfTyped(event.target) && search());
document.addEventListener("scrollend", noteScroll);
document.addEventListener("focusin", () => (isNewSearch = true));
document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.method === "post") change(event.target);
  else search();
});
document.addEventListener("reset", (event) => {
  dropDrafts(idsOf(event.target));
  showEditor(false);
  update("").catch(() => setPulse("stopped")); // the form may have been drawn with a refused draft in it
});
document.addEventListener("click", (event) => event.target.id === "dismiss" && announce());
// The second half of a double click would otherwise select a word.
document.addEventListener("mousedown", (event) => {
  if (event.detail > 1 && document.body.matches(".settling")) event.preventDefault();
});
// A search moves to another address without a load, so going back needs one.
addEventListener("popstate", () => {
  if (location.pathname + location.search === shownAddress) return;
  history.scrollRestoration = "manual";
  location.reload();
});
// A page that the browser kept whole knows nothing of the drafts made since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

setAddress(location.href);
announce(...byId("notice").children);
resumeDraft();
if (hasDraft()) showEditor(true, { focus: false });
if (history.scrollRestoration === "manual") scrollTo(0, history.state?.scroll ?? 0);
recoverDraft();
setTimeout(poll, POLL_MS);
