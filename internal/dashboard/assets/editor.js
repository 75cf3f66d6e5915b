// The editor in which a reading is corrected.

import { button, el } from "./dom.js";

// drafts holds unsaved text by attachment, so that it outlasts a look at something else.
const drafts = new Map();
export const hasDraft = (id) => drafts.has(id);
export const dropDraft = (id) => drafts.delete(id);
window.addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

// editor starts from what is stored. Save gets the text, and a function to call if it was saved.
export function editor(stored, { save, close }) {
  const area = el("textarea", { ariaLabel: "Your text", spellcheck: false, value: stored.text ?? stored.extract ?? "" });
  const start = area.value; // with its line ends as the area keeps them
  area.value = drafts.get(stored.id) ?? start;
  area.setSelectionRange(0, 0);
  area.oninput = () => (area.value === start ? drafts.delete(stored.id) : drafts.set(stored.id, area.value));
  function end() {
    drafts.delete(stored.id);
    close();
  }
  const saveButton = button("Save", () => save(area.value, end), { className: "primary", title: "Ctrl+Enter" });
  area.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) saveButton.click();
    if (event.key === "Escape" && !hasDraft(stored.id)) end();
  };
  return el("div.told.editor", {},
    el("header", {}, el("h4", {}, "Your text")), area,
    el("div.actions", {}, el("p.quiet", {}, "It replaces the whole reading."), button("Cancel", end), saveButton));
}
