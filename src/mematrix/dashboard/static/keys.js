// The keyboard, and opening and closing the editor.
"use strict";
{
  const byId = (id) => document.getElementById(id);
  const DAY_STEPS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 };

  function showEditor(wanted) {
    if (!byId("editor")) return;
    byId("editor").hidden = !wanted;
    byId("edit")?.setAttribute("aria-expanded", wanted);
    (wanted ? byId("editor").elements.text : byId("edit"))?.focus();
  }

  function moveInList(step) {
    const links = [...document.querySelectorAll("main .open")];
    const row = document.activeElement.closest(".row");
    const at = links.indexOf(row?.querySelector(".open") ?? document.activeElement);
    links[at < 0 ? 0 : at + step]?.focus();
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

  function actionFor({ key, target, ctrlKey, metaKey, altKey }) {
    if (key === "Enter" && (ctrlKey || metaKey) && target.closest("#editor")) return () => target.form.requestSubmit();
    if (ctrlKey || metaKey || altKey) return null;
    if (key === "Escape" && target.closest("#editor")) return () => showEditor(false);
    if (key === "ArrowDown" && target.name === "q") return () => moveInList(1);
    if (target.matches("input, textarea, select")) return null;
    if (key in DAY_STEPS && target.matches("#calendar a")) return () => moveInCalendar(target, DAY_STEPS[key]);
    if (/^[1-4]$/.test(key)) return () => byId("tabs").children[key - 1].click();
    return {
      "/": () => {
        byId("search").elements.q.focus();
        byId("search").elements.q.select();
      },
      j: () => moveInList(1),
      k: () => moveInList(-1),
      e: () => showEditor(true),
    }[key];
  }

  document.addEventListener("keydown", (event) => {
    const action = !event.isComposing && actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  document.addEventListener("click", (event) => event.target.id === "edit" && showEditor(byId("editor").hidden));
  document.addEventListener("reset", () => showEditor(false));
}
