// The editor, and what has been typed into it. A draft lasts until it is saved or cancelled, or its tab is closed.
const PREFIX = "draft ";
const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const drafts = new Map(); // the editor's fields, by the memory's id

function withStorage(action) {
  try {
    action(sessionStorage);
  } catch {
    // Storage is turned off or full, so a draft lasts only until another page is loaded.
  }
}

function setDraft(id, fields) {
  if (fields) drafts.set(id, fields);
  else drafts.delete(id);
  withStorage((storage) => (fields ? storage.setItem(PREFIX + id, JSON.stringify(fields)) : storage.removeItem(PREFIX + id)));
}

export const idsOf = (editor) => editor?.dataset.ids.split(" ") ?? [];
export const draftFor = (id) => drafts.get(id);
export const isEditing = () => byId("editor")?.hidden === false;
export const hasDraft = () => idsOf(byId("editor")).some((id) => drafts.has(id));

export function dropDrafts(ids) {
  for (const id of ids) setDraft(id, null);
}

// A draft keeps `shown`, the memory as it was when typing began, so that saving it later still notices a clash.
export function keepDraft() {
  const editor = byId("editor");
  const fields = Object.fromEntries(new FormData(editor));
  const shown = JSON.parse(fields.shown);
  delete fields.allow_secret;
  dropDrafts(idsOf(editor));
  if (Object.keys(shown).some((name) => name in fields && fields[name] !== shown[name])) setDraft(fields.id, fields);
}

export function fillEditor(fields) {
  for (const [name, value] of Object.entries(fields)) {
    const field = byId("editor")?.elements[name];
    if (field && name !== "id") field.value = value;
  }
}

// Puts this memory's draft back into an editor that has just been drawn.
export function resumeDraft() {
  fillEditor(idsOf(byId("editor")).map(draftFor).find(Boolean) ?? {});
  listDrafts();
}

export function showEditor(wanted, { focus = true } = {}) {
  if (!byId("editor")) return;
  byId("editor").hidden = !wanted;
  byId("edit")?.setAttribute("aria-expanded", wanted);
  if (focus) (wanted ? byId("editor").elements.text : byId("edit"))?.focus();
  listDrafts();
}

// Every page leads back to the drafts that are out of sight.
function listDrafts() {
  const open = isEditing() ? idsOf(byId("editor")) : [];
  const words = byId("drafts").dataset;
  const hidden = [...drafts].filter(([id]) => !open.includes(id));
  byId("drafts").replaceChildren(
    ...hidden.map(([id, { text }]) => {
      const href = `${document.body.dataset.root}/memory/${encodeURIComponent(id)}`;
      const discard = element("button", { className: "button", textContent: words.discard });
      discard.addEventListener("click", () => {
        setDraft(id, null);
        if (idsOf(byId("editor")).includes(id)) location.reload();
        else listDrafts();
      });
      const line = element("div", { className: "alert warning" });
      line.append(element("b", { textContent: words.title }), element("a", { href, textContent: text }), discard);
      return line;
    }),
  );
}

withStorage((storage) => {
  for (const [key, value] of Object.entries(storage)) {
    if (key.startsWith(PREFIX)) drafts.set(key.slice(PREFIX.length), JSON.parse(value));
  }
});
document.addEventListener("input", (event) => event.target.closest("#editor") && keepDraft());
document.addEventListener("click", (event) => event.target.id === "edit" && showEditor(!isEditing()));
