// Makes part of the page like a fresh copy of it, and leaves alone every node that has not changed. So the selection,
// the focus, what has been typed and how far a box is scrolled all stay.

// Two nodes with one key stand for the same thing. Where several have it, they are paired in order.
function keyOf(node) {
  if (!node.tagName) return node.data.trim() ? "words" : "space";
  return `${node.tagName} ${node.getAttribute("id") ?? node.dataset.id ?? node.dataset.key ?? node.classList[0]}`;
}

function copyAttributes(node, fresh) {
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
}

// Whether morphing the node would change what is selected. It is tried on a copy of the page.
export function disturbsSelection(node, fresh) {
  if (getSelection().isCollapsed) return false;
  const range = getSelection().getRangeAt(0);
  const copy = document.documentElement.cloneNode(true);
  const twin = (one) => {
    if (one === document.documentElement) return copy;
    return twin(one.parentNode).childNodes[[...one.parentNode.childNodes].indexOf(one)];
  };
  const trial = new Range();
  trial.setStart(twin(range.startContainer), range.startOffset);
  trial.setEnd(twin(range.endContainer), range.endOffset);
  morph(twin(node), fresh.cloneNode(true));
  return String(trial).trim() !== String(range).trim();
}

export function morph(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (!node.tagName) {
    node.data = fresh.data;
    return;
  }
  copyAttributes(node, fresh);
  const known = Map.groupBy(node.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((child) => {
    // White space is made anew, since keeping it would mean moving the elements around it.
    const twin = keyOf(child) === "space" ? null : known.get(keyOf(child))?.shift();
    if (twin) morph(twin, child);
    return twin ?? child;
  });
  for (const gone of [...known.values()].flat()) gone.remove();
  wanted.forEach((child, at) => child === node.childNodes[at] || node.insertBefore(child, node.childNodes[at] ?? null));
}
