// The side of the page: the list of requests, verdicts and health.

import { $, answer, clock, counted, el, failed, fill, title, verdict } from "./dom.js";

export const hasAttachments = (request) => Object.keys(request.fates).length > 0;

// showRequests never moves or rebuilds a link, since that would drop the focus.
export function showRequests(requests, openID) {
  const list = $("requests");
  const wanted = new Set(requests.map((request) => String(request.id)));
  for (const item of [...list.children]) {
    if (!wanted.has(item.dataset.id)) item.remove();
  }
  requests.forEach((request, i) => {
    let item = list.children[i];
    if (item?.dataset.id !== String(request.id)) {
      item = list.insertBefore(el("li", {}, hasAttachments(request) && el("a", { href: `#${request.id}` })), item ?? null);
      item.dataset.id = request.id;
    }
    if (hasAttachments(request)) {
      fill(item.firstChild, summary(request));
      item.firstChild.ariaCurrent = request.id === openID ? "true" : null;
    } else {
      fill(item, [plain(request)]);
    }
  });
  // The list is one tab stop, and the arrow keys move within it.
  const stop = list.querySelector("[aria-current]") ?? list.querySelector("a");
  for (const a of list.querySelectorAll("a")) a.tabIndex = a === stop ? 0 : -1;
  $("no-requests").hidden = requests.length > 0;
}

const time = (request) => el("time", { dateTime: request.time }, clock(request.time));
const fault = (request) => request.kind === "request" && failed(request) && el("span.fate.bad", {}, answer(request));

function summary(request) {
  const fates = ["inlined", "described", "noted"].filter((fate) => request.fates[fate]);
  return [
    el("div", {}, el("strong.one-line", {}, request.name ?? title(request)), time(request)),
    el("div.tags", {},
      fates.map((fate) => el(`span.fate.${fate}`, {}, `${request.fates[fate]} ${fate}`)),
      request.cut && el("span.fate.noted", {}, `${request.cut} cut`),
      fault(request),
      request.name && el("span.quiet", {}, title(request).toLowerCase()),
      request.repairs?.length && el("span.quiet", {}, counted(request.repairs.length, "repair"))),
  ];
}

function plain(request) {
  const words = `${counted(request.requests, "request")} without attachments`;
  return el("div.plain", { title: `The last went to ${request.provider}/${request.model}` },
    el("span.one-line", {}, words), fault(request), time(request));
}

function line(name, tone, state, hint = name) {
  return el("li", {}, el("span.one-line", { title: hint }, name), el(`span.state.${tone}`, {}, state));
}

export function showHealth(health, requests) {
  const verdicts = (health.verdicts ?? []).map((t) => line(t.model, t.verdict, verdict(t), `${t.provider}/${t.model}`));
  fill($("verdicts"), verdicts.length ? verdicts : [el("li.quiet", {}, "No model has been sent a picture yet.")]);

  const lines = health.providers.flatMap((provider) => provider.endpoints.map((endpoint) => {
    const name = provider.endpoints.length > 1 ? `${provider.name} · ${endpoint.label}` : provider.name;
    const wait = Math.ceil(endpoint.cooldown_seconds);
    return wait ? line(name, "warn", `cooling for ${wait} s`, endpoint.base_url) : line(name, "good", "ready", endpoint.base_url);
  }));
  // An upstream that is not in the settings is judged by its last answer.
  const listed = new Set(health.providers.map((provider) => provider.name));
  for (const request of requests) {
    if (request.kind !== "request" || listed.has(request.provider)) continue;
    listed.add(request.provider);
    lines.push(line(request.provider, failed(request) ? "bad" : "good", `last: ${answer(request)}`));
  }
  fill($("health"), [
    ...lines,
    health.ocr ? line("Local OCR", "good", "ready") : line("Local OCR", "off", "off or not installed", "Run lendeye doctor"),
    health.store_up ? line("Store", "good", health.store) : line("Store", "bad", "down: using memory", "Run lendeye doctor"),
  ]);
}
