// The open request: each attachment beside the text that the model got.

import { address, answer, clock, dollars, duration, el, size, title, verdict } from "./dom.js";

const wires = { chat: "Chat Completions", responses: "Responses", messages: "Messages", gemini: "Gemini", ollama: "Ollama" };
const localReaders = { "PP-OCRv6": "PP-OCRv6, on the proxy’s machine", tesseract: "Tesseract, on the proxy’s machine", lendeye: "lendeye’s own conversion" };

// requestView returns the nodes for a request, with its newest attachment first.
// The actions are reread and forget, which each take an attachment.
export function requestView(request, actions) {
  const sent = request.kind === "request";
  const heading = el("header", {},
    el("h2", {}, sent && el("span.quiet", {}, `${request.provider} / `), title(request)),
    facts(sent ? {
      "Time": clock(request.time),
      "Verdict": verdict(request),
      "Wire": wires[request.wire] ?? request.wire,
      "Endpoint": request.endpoint,
      "Answer": `${answer(request)} after ${duration(request.seconds)}`,
      "Attempts": String(request.attempts),
      "Repairs": request.repairs?.join(", then ") || "none",
    } : { "Time": clock(request.time), "Took": duration(request.seconds) }));
  return [heading, ...request.attachments.map((a) => card(a, sent, actions)).reverse()];
}

function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return el("dl.facts", {}, known.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}

function card(a, sent, actions) {
  const fate = el(`span.fate.${a.fate}`, {}, a.fate);
  if (a.forgotten) {
    return el("article", {}, el("header", {}, fate, el("h3", {}, "Forgotten"), el("code", {}, a.id)));
  }
  const type = a.media_type ?? "";
  const measures = [type, a.width && `${a.width} × ${a.height}`, a.bytes && size(a.bytes)].filter(Boolean).join(" · ");
  return el("article", {},
    el("header", {}, fate, el("h3", {}, el("bdi", {}, a.path || (type.startsWith("image/") ? "Picture" : "File"))), el("span.quiet", {}, measures), el("code", {}, a.id)),
    el("div.pair", {}, a.id && a.width && figure(a), told(a, sent)),
    el("footer", {}, reading(a), a.id && el("div.actions", {},
      (a.width || type.startsWith("audio/")) && button(a.by ? "Read again" : "Read", "Reading…", () => actions.reread(a)),
      confirmed(button("Forget", "Forgetting…", () => actions.forget(a)), "Forget for good?"))));
}

function figure(a) {
  const href = address(`attachments/${a.id}/picture`);
  const img = el("img", { loading: "lazy", draggable: false, alt: `The picture ${a.path || a.id}`, src: href });
  const node = el("figure", {}, el("a", { href, target: "_blank", title: "Open in a new tab" }, img));
  img.onerror = () => node.replaceChildren(el("p.quiet", {}, "The original is not stored, or cannot be shown."));
  return node;
}

function told(a, sent) {
  const label = sent ? "What the model was told" : "What a blind model would be told";
  if (!a.text) {
    return el("div.told", {}, el("h4", {}, label), el("p.quiet", {}, "Nothing: it got the attachment itself."));
  }
  // The lines with the attachment's id are lendeye's frame around the reading.
  const parts = a.id ? a.text.split(new RegExp(`^(.*${a.id}.*)$`, "m")) : [a.text];
  return el("div.told", {}, el("h4", {}, label),
    el("pre", { tabIndex: 0, role: "region", ariaLabel: label }, parts.map((part, i) => (i % 2 ? el("span.quiet", {}, part) : part))));
}

function reading(a) {
  // A document's own conversion is free, but a model may have read the pictures in it.
  const unpriced = { "PP-OCRv6": "free", tesseract: "free", lendeye: "" }[a.by] ?? "unknown";
  return facts({
    "Read by": localReaders[a.by] ?? a.by,
    "Took": a.seconds && duration(a.seconds),
    "Cost": a.by && (a.cost === undefined ? unpriced : dollars(a.cost)),
    "Reading": a.by && (a.fresh ? "new" : "replayed from the store"),
    "Why": a.reason,
  });
}

// A busy button is not disabled outright, since that would drop the focus.
function button(label, busyLabel, act) {
  const node = el("button", { type: "button" }, label);
  node.onclick = async () => {
    if (node.ariaDisabled) return;
    Object.assign(node, { ariaDisabled: "true", textContent: busyLabel });
    await act();
    Object.assign(node, { ariaDisabled: null, textContent: label });
  };
  return node;
}

// confirmed makes a button ask first, and act on the second press.
function confirmed(node, question) {
  const { onclick: act, textContent: label } = node;
  const disarm = () => {
    if (node.classList.contains("armed")) Object.assign(node, { className: "", textContent: label });
  };
  node.onblur = disarm;
  node.onclick = () => {
    if (node.classList.contains("armed")) {
      disarm();
      act();
    } else if (!node.ariaDisabled) {
      Object.assign(node, { className: "armed", textContent: question });
    }
  };
  return node;
}
