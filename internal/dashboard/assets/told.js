// An attachment's texts: what a model was told, and what is stored now if that is another.

import { button, el } from "./dom.js";
import { tell } from "./notice.js";
import { byUser, reader } from "./words.js";

export function texts(a, label) {
  const { now } = a;
  const nowLabel = now?.by === byUser ? "Your correction" : now?.by ? `Stored now, by ${reader(now.by)}` : "Stored now";
  const absent = a.fate === "inlined" ? "Nothing: it got the attachment itself." : "No text is stored.";
  const nothing = a.text_forgotten ? "This text is gone, since it told of a picture or sound that was forgotten." : absent;
  return [
    a.changed_figures && changedFigures(a.changed_figures),
    a.outdated && now && pane("div.told.now", nowLabel, now.text, "No text."),
    pane("div.told", label, a.text, nothing, a.id),
    now?.replaced && el("details", {},
      el("summary", {}, `The reading behind your correction, by ${reader(now.replaced.by)}`), el("pre", { tabIndex: 0 }, now.replaced.text)),
  ];
}

function changedFigures(ids) {
  return el("div.told.now", {}, el("header", {}, el("h4", {}, "Changed since")),
    ids.map((id) => el("p", {}, "The reading of ", el("a", { href: `#${id}` }, id), " is now another.")));
}

function pane(selector, label, text, nothing, id) {
  if (!text) return el(selector, {}, el("header", {}, el("h4", {}, label)), el("p.quiet", {}, nothing));
  // The lines with the attachment's id are lendeye's frame around the reading.
  const parts = id ? text.split(new RegExp(`^(.*${id}.*)$`, "m")) : [text];
  const pre = el("pre", { tabIndex: 0, role: "region", ariaLabel: label }, parts.map((part, i) => (i % 2 ? el("span.quiet", {}, part) : part)));
  return el(selector, {}, el("header", {}, el("h4", {}, label), button("Copy", () => copy(pre), { className: "small" })), pre);
}

// Browsers lend the clipboard only to https and localhost.
async function copy(pre) {
  try {
    await navigator.clipboard.writeText(pre.textContent);
    tell("Copied.");
  } catch {
    getSelection().selectAllChildren(pre);
    tell("The text is selected: copy it with your keyboard.");
  }
}
