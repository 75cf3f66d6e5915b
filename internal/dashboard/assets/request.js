// The open request: each attachment beside the text that the model got.

import { newCard } from "./card.js";
import { $, draw, el, facts, put } from "./dom.js";
import { answer, duration, exactly, title, verdict } from "./words.js";

const wires = { chat: "Chat Completions", responses: "Responses", messages: "Messages", gemini: "Gemini", ollama: "Ollama" };

let open = { id: null, cards: [] };

// showRequest puts the newest attachment first. Reload fetches the request again, if it is still listed.
export function showRequest(request, reload) {
  const sent = request.kind === "request";
  $("unlisted").hidden = true;
  draw($("request-heading"), { ...request, attachments: null }, () => heading(request, sent));
  if (request.id !== open.id) {
    open = { id: request.id, cards: request.attachments.map(() => newCard({
      label: sent ? "What the model was told" : "What a blind model would be told", request: request.id, reload,
    })) };
    put($("cards"), open.cards.map((card) => card.node).reverse());
  }
  open.cards.forEach((card, i) => card.show(request.attachments[i], pictureBefore(request.attachments, i)));
}

// closeRequest says that the open request has left the list. Its buttons go on working, on what is stored.
export function closeRequest() {
  $("unlisted").hidden = false;
  for (const card of open.cards) card.detach();
}

// pictureBefore is the one that a picture was told as a difference from, or else the last other one before it.
function pictureBefore(attachments, i) {
  const { id, since } = attachments[i];
  for (let n = i - 1; n >= 0; n--) {
    const a = attachments[n];
    if (a.id && a.width && (since && since !== id ? a.id === since : a.id !== id)) return a;
  }
}

function heading(request, sent) {
  const wire = (name) => wires[name] ?? name;
  return [
    el("h2", {}, sent && el("span.quiet", {}, `${request.provider} / `), title(request)),
    facts(sent ? {
      "Time": exactly(request.time),
      "Verdict": verdict(request),
      "Wire": wire(request.wire) + (request.translated_to ? `, sent as ${wire(request.translated_to)}` : ""),
      "Endpoint": request.endpoint,
      "Answer": `${answer(request)} after ${duration(request.seconds)}`,
      "Attempts": String(request.attempts),
      "Repairs": request.repairs?.join(", then ") || "none",
    } : { "Time": exactly(request.time), "Took": duration(request.seconds) }),
    request.failure && el("p.banner.bad", {}, `It failed: ${request.failure}`),
    request.failing_eyes?.map(({ eye, cause, fix }) => el("p.banner.warn", {}, `${eye} gave no reading: ${cause}; ${fix}.`)),
  ];
}
