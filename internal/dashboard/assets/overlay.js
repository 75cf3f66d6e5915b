// What was measured, as rectangles over a picture and as a list. Each function returns a layer and a legend.

import { el, svg } from "./dom.js";
import { counted } from "./words.js";

const quoted = (text) => text && `“${text}”`;
const at = ([x, y, width, height]) => `at ${x},${y}, ${width} × ${height}`;
const sentence = (...parts) => parts.filter(Boolean).join(" ");
const controls = new Set(["checkbox", "radio", "switch"]);

export function boxes({ elements = [] }, size) {
  const items = elements.map((e) => ({
    box: e.box, tone: controls.has(e.kind) ? "control" : e.kind,
    words: sentence(e.kind, quoted(e.text), e.on !== undefined && (e.on ? "on" : "off"), at(e.box), e.fill ?? e.color),
  }));
  return overlay(items, size, items.length ? `${counted(items.length, "element")} measured` : "Nothing with an outline was found.", false);
}

export function changes({ changes, scrolled }, size) {
  const items = changes.map((c) => ({
    box: c.box, tone: "change",
    words: sentence(`${c.what}:`, c.kind, quoted(c.label), (c.from || c.to) && `${c.from ?? ""} → ${c.to ?? ""}`, c.moved && `by ${c.moved.join(", ")} px`, at(c.box)),
  }));
  const summary = `${items.length ? counted(items.length, "change") : "No change"}${scrolled ? `, after a scroll of ${scrolled.join(", ")} px` : ""}`;
  return overlay(items, size, summary, true);
}

function overlay(items, { width, height }, summary, open) {
  const rectangles = [], lines = [];
  for (const { box: [x, y, w, h], tone, words } of items) {
    const rectangle = svg("rect", { x, y, width: w, height: h, class: tone }, svg("title", {}, words));
    const light = (event) => rectangle.classList.toggle("lit", event.type === "pointerenter");
    rectangles.push({ rectangle, area: w * h });
    lines.push(el("li", { className: tone, onpointerenter: light, onpointerleave: light }, words));
  }
  // The small ones go on top, where the pointer can reach them.
  const layer = svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none" }, rectangles.sort((a, b) => b.area - a.area).map((r) => r.rectangle));
  return { layer, legend: lines.length ? el("details", { open }, el("summary", {}, summary), el("ul", { tabIndex: 0 }, lines)) : el("p.quiet", {}, summary) };
}
