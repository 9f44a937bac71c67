// The keyboard. This is the page's first script, and loads the others.
import { showEditor } from "./drafts.js";
import { isSearching, searched } from "./live.js";

const DAY_STEPS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 };
const LIST_STEPS = { j: 1, k: -1, ArrowDown: 1, ArrowUp: -1 };
const byId = (id) => document.getElementById(id);
const links = () => [...document.querySelectorAll("main .open")];
let waiting = null; // keys for the list, pressed before its results had come

// With no row in focus, or after scrolling away from it, the keys go on from the first row in sight.
function moveInList(step) {
  const top = Math.max(0, document.querySelector(".top").getBoundingClientRect().bottom);
  const box = (link) => link.getBoundingClientRect();
  const row = document.activeElement.closest(".row") ?? document.activeElement.closest(".finding");
  const at = links().indexOf(row?.querySelector(".open") ?? document.activeElement);
  const isInSight = at >= 0 && box(links()[at]).bottom > top && box(links()[at]).top < innerHeight;
  if (isInSight) links()[at + step]?.focus();
  else (links().find((link) => box(link).top >= top) ?? links().at(-1))?.focus();
}

function useList(key) {
  if (key === "Enter") document.activeElement.closest(".open")?.click();
  else moveInList(LIST_STEPS[key]);
}

async function useListWhenReady(key) {
  if (waiting) return waiting.push(key);
  if (!isSearching()) return useList(key);
  waiting = [key];
  await searched();
  waiting.forEach(useList);
  waiting = null;
}

// The calendar is one stop for Tab. Arrows go to the next day that has entries in their direction.
function moveInCalendar(from, step) {
  const days = [...byId("calendar").querySelectorAll("a, i")];
  for (let at = days.indexOf(from) + step; days[at]; at += step) {
    if (days[at].href) {
      [from.tabIndex, days[at].tabIndex] = [-1, 0];
      return days[at].focus();
    }
  }
}

function actionFor({ key: typed, target, ctrlKey, metaKey, altKey, repeat }) {
  const key = typed?.normalize("NFKC"); // an input method may send a full-width letter or digit
  if (key === "Enter" && (ctrlKey || metaKey) && target.closest("#editor")) {
    // A key that is held down would save again, over a clash that nobody has read.
    return () => repeat || target.form.requestSubmit();
  }
  if (ctrlKey || metaKey || altKey) return null;
  if (key === "Escape" && target.closest("#editor")) return () => showEditor(false);
  if (waiting && (key === "Enter" || key in LIST_STEPS)) return () => useListWhenReady(key);
  if (key === "ArrowDown" && target.name === "q") return () => useListWhenReady(key);
  if (target.matches("input:not([type=checkbox]), textarea, select")) return null;
  if (key in DAY_STEPS && target.matches("#calendar a")) return () => moveInCalendar(target, DAY_STEPS[key]);
  if (key === "j" || key === "k" || (key in LIST_STEPS && target.matches(".open"))) return () => useListWhenReady(key);
  if (/^[1-5]$/.test(key)) return () => byId("tabs").children[key - 1].click();
  return {
    "/": () => {
      byId("search").elements.q.focus();
      byId("search").elements.q.select();
    },
    e: byId("edit") && (() => showEditor(true)),
  }[key];
}

// Back returns to the row that was opened, or to the one that has taken its place.
function returnToRow({ href, place }) {
  const same = [links()[place], ...links()].find((link) => link?.href === href);
  (same ?? links()[Math.min(place, links().length - 1)])?.focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  const action = !event.isComposing && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});
document.addEventListener("click", (event) => {
  const link = event.target.closest("main .open");
  if (link) history.replaceState({ href: link.href, place: links().indexOf(link), scroll: scrollY }, "");
});
if (history.state?.href) returnToRow(history.state);
