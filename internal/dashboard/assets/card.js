// One attachment: its picture, its text, and what can be done about them.

import { button, draw, el, facts, put } from "./dom.js";
import { dropDraft, editor, hasDraft } from "./editor.js";
import { figures } from "./figure.js";
import { confirmed } from "./notice.js";
import { call } from "./proxy.js";
import { readerChoice } from "./reread.js";
import { texts } from "./told.js";
import { byUser, dollars, duration, noun, reader, size } from "./words.js";

// newCard returns a node, and show, which draws an attachment in it and leaves the focus where it is.
// Label heads the text, and request is the one whose eyes read it again.
export function newCard({ label, request = "", reload }) {
  let a, before, detached = false;
  const node = el("article"), header = el("header"), pictures = el("div.pictures"), text = el("div.texts"), about = el("div");
  const editing = el("div.texts", { hidden: true }), choice = el("div.choice", { hidden: true }), status = el("p.status", { role: "status" });
  const path = (rest = "") => `attachments/${a.id}${rest}`;

  // attempt does what the user asked, and says in the card how it went.
  async function attempt(work, failure) {
    try {
      say("", await work());
    } catch (error) {
      say("bad", `${failure}: ${error.message}`);
    }
  }
  function say(tone, words = "") {
    Object.assign(status, { className: `status ${tone}`, textContent: words });
    if (words) status.scrollIntoView({ block: "nearest" });
  }

  async function changed() {
    await reload();
    if (detached) show({ ...a, now: await call(path()), outdated: true }, before);
  }

  const correct = button("Correct", () => attempt(edit, "It cannot be corrected"));
  async function edit({ focus = true } = {}) {
    if (editing.hidden) put(editing, editor(await call(path()), { save, close: endEdit }));
    [text.hidden, editing.hidden] = [true, false];
    offerReaders(false);
    if (focus) editing.querySelector("textarea").focus();
  }
  function endEdit() {
    [text.hidden, editing.hidden] = [false, true];
    put(editing);
    correct.focus();
  }
  const save = (words, saved) => attempt(async () => {
    await call(path("/correction"), { method: "PUT", body: words });
    await changed();
    saved();
    return "Saved. A model that cannot take this attachment gets your text from its next turn.";
  }, "It was not saved");

  const takeBack = button("Take back", () => attempt(async () => {
    if (!await confirmed("Take back your correction?", "Your text is deleted, and models get the earlier reading again.", "Delete my text")) return "";
    await call(path("/correction"), { method: "DELETE" });
    correct.focus();
    await changed();
    return "Your correction is taken back.";
  }, "It was not taken back"));

  const reread = button("Read again", () => attempt(async () => {
    if (choice.hidden) put(choice, readerChoice(await call(path(`/readers?request=${request}`)), readBy));
    offerReaders(choice.hidden);
    choice.querySelector("button")?.focus();
  }, "It cannot be read again"), { ariaExpanded: "false" });
  function offerReaders(open) {
    choice.hidden = !open;
    reread.ariaExpanded = open;
  }
  const readBy = (name) => attempt(async () => {
    say("", `${reader(name)} is reading it…`);
    const differs = await call(path(`/reread?${new URLSearchParams({ request, reader: name })}`), { method: "POST" }).finally(changed);
    if (!differs) return `Nothing changed: ${reader(name)} gave the same text again.`;
    return `${reader(name)} gave a new reading. ${takeBack.hidden ? "Conversations get it from their next turn." : "Your correction stays until you take it back."}`;
  }, `${reader(name)} failed, so the stored reading stays`);

  const forget = button("Forget", () => attempt(async () => {
    if (!await confirmed("Forget this attachment?", "Its original, its readings and any correction are deleted. If a client sends it again, it is read afresh.", "Forget for good")) return "";
    await call(path(), { method: "DELETE" });
    dropDraft(a.id);
    show({ id: a.id, fate: a.fate, forgotten: true });
    header.querySelector("h3").focus();
    await reload();
  }, "It was not forgotten"));

  // Earlier is a picture to compare it with.
  function show(next, earlier) {
    const first = !a;
    [a, before] = [next, earlier];
    draw(header, [a.forgotten, a.fate, a.by], () => heading(a));
    if (first) put(node, header);
    if (a.forgotten) return [...node.children].slice(1).forEach((child) => child.remove());
    draw(pictures, [a.id, a.figures, before?.id], () => figures(a, before));
    draw(text, [a.text, a.outdated, a.changed_figures, a.now?.text, a.now?.by, a.now?.replaced], () => texts(a, label));
    draw(about, a, () => provenance(a));
    const readable = a.width || (noun(a.media_type) === "Sound" && a.by);
    correct.hidden = reread.hidden = !readable;
    takeBack.hidden = a.now?.by !== byUser;
    if (!first) return;
    node.append(el("div.pair", {}, pictures, text, editing),
      el("footer", {}, about, a.id && el("div.actions", {}, correct, takeBack, reread, forget)), choice, status);
    if (hasDraft(a.id)) attempt(() => edit({ focus: false }), "It cannot be corrected");
  }
  return { node, show, detach: () => (detached = true) };
}

function heading(a) {
  const measures = [a.media_type, a.width && `${a.width} × ${a.height}`, a.bytes && size(a.bytes)].filter(Boolean).join(" · ");
  return [
    a.fate && el(`span.fate.${a.fate}`, {}, a.fate),
    a.by === byUser && el("span.fate.good", {}, "corrected"),
    el("h3", { tabIndex: -1 }, el("bdi", {}, a.forgotten ? "Forgotten" : a.path || noun(a.media_type))),
    el("span.quiet", {}, measures), el("code", {}, a.id),
  ];
}

function provenance(a) {
  // A document's own conversion is free, but a model may have read the pictures in it.
  const unpriced = new Map([["PP-OCRv6", "free"], ["tesseract", "free"], ["lendeye", ""], [byUser, ""]]).get(a.by) ?? "unknown";
  return facts({
    [a.by === byUser ? "Corrected by" : "Read by"]: reader(a.by),
    "Took": a.seconds && duration(a.seconds),
    "Cost": a.by && (a.cost === undefined ? unpriced : dollars(a.cost)),
    "Reading": a.by && a.fate && (a.fresh ? "new" : "replayed"),
    "Why": a.reason,
    "Daily limit": a.over_limit && "reached, so no model read it",
  });
}
