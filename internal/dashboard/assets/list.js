// The list of requests, at the side of the page.

import { $, draw, el } from "./dom.js";
import { thumbnail } from "./figure.js";
import { answer, counted, exactly, failed, title, when } from "./words.js";

export const hasAttachments = (request) => Object.keys(request.fates).length > 0;

// showRequests never moves or rebuilds a link, since that would drop the focus.
export function showRequests({ pending, requests }, openID) {
  draw($("pending"), pending, () => pending.map(waiting));
  const list = $("requests");
  const wanted = new Set(requests.map((request) => String(request.id)));
  for (const item of [...list.children]) {
    if (!wanted.has(item.dataset.id)) item.remove();
  }
  const words = $("filter").value.toLowerCase().split(/\s+/);
  requests.forEach((request, i) => {
    let item = list.children[i];
    if (item?.dataset.id !== String(request.id)) {
      item = list.insertBefore(el("li", {}, hasAttachments(request) ? el("a", { href: `#${request.id}` }) : el("div.plain")), item ?? null);
      item.dataset.id = request.id;
    }
    draw(item.firstChild, request, () => (hasAttachments(request) ? summary(request) : plain(request)));
    item.firstChild.ariaCurrent = request.id === openID ? "true" : null;
    const text = [item.textContent, request.provider, request.model, request.name, request.cover].join(" ").toLowerCase();
    item.hidden = !words.every((word) => text.includes(word));
  });
  // The list is one tab stop, and the arrow keys move within it.
  const stop = list.querySelector("li:not([hidden]) [aria-current]") ?? list.querySelector("li:not([hidden]) a");
  for (const a of list.querySelectorAll("a")) a.tabIndex = a === stop ? 0 : -1;
  $("filter").hidden = requests.length === 0;
  $("no-requests").hidden = pending.length > 0 || list.querySelector("li:not([hidden])") !== null;
  $("no-requests").textContent = requests.length ? "None matches." : "None since the proxy started.";
}

const time = (request) => el("time", { dateTime: request.time, title: exactly(request.time) }, when(request.time));
const fault = (request) => failed(request) && el("span.fate.bad", {}, answer(request));
const why = (request) => request.failure && el("p.one-line.failure", { title: request.failure }, request.failure);

function summary(request) {
  const fates = ["inlined", "described", "noted"].filter((fate) => request.fates[fate]);
  return [
    thumbnail(request.cover),
    el("div", {},
      el("div.line", {}, el("strong.one-line", {}, request.kind === "dropped" && request.name ? request.name : title(request)), time(request)),
      why(request) || (request.snippet && el("p.one-line.quiet", {}, request.snippet)),
      el("div.line.tags", {},
        fates.map((fate) => el(`span.fate.${fate}`, {}, `${request.fates[fate]} ${fate}`)),
        request.cut && el("span.fate.noted", {}, `${request.cut} cut`),
        fault(request),
        request.kind === "dropped" && el("span.quiet", {}, "tried here"),
        request.repairs?.length && el("span.quiet", {}, counted(request.repairs.length, "repair")))),
  ];
}

function plain(request) {
  const words = `${counted(request.requests, "request")} without attachments`;
  return [
    el("div.line", { title: `The last went to ${request.provider}/${request.model}` }, el("span.one-line", {}, words), time(request)),
    failed(request) && el("div.line", {}, fault(request), why(request)),
  ];
}

function waiting(request) {
  return el("li.plain", {},
    el("div.line", {}, el("strong.one-line", {}, title(request)), time(request)),
    el("span.state.warn", {}, `Waiting for an answer, with ${counted(request.attachments, "attachment")}`));
}
