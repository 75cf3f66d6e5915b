// Verdicts and health, at the side of the page. They say only what has been seen.

import { $, draw, el } from "./dom.js";
import { answer, counted, dollars, failed, reader, verdict, when } from "./words.js";

const line = ({ name, tone = "off", state, hint = name, detail }) =>
  el("li", {}, el("span.one-line", { title: hint }, name), el(`span.state.${tone}`, {}, state), detail && el("p.quiet", {}, detail));

export function showHealth(health, requests) {
  const verdicts = (health.verdicts ?? []).map((t) => ({ name: t.model, tone: t.verdict, state: verdict(t), hint: `${t.provider}/${t.model}` }));
  draw($("verdicts"), verdicts, () => (verdicts.length ? verdicts.map(line) : el("li.quiet", {}, "No model has been sent a picture yet.")));
  const lines = [
    spending(health.spent),
    ...(health.eyes ?? []).map(eye),
    ...endpoints(health.providers, requests.filter((request) => request.kind === "request")),
    health.ocr ? { name: "OCR", tone: "good", state: reader(health.ocr) } : { name: "OCR", state: "off or not installed", hint: "Run lendeye doctor" },
    health.store_up ? { name: "Store", tone: "good", state: health.store } : { name: "Store", tone: "bad", state: "down: using memory", hint: "Run lendeye doctor" },
  ];
  draw($("health"), lines, () => lines.map(line));
}

function spending(spent) {
  const sum = `${spent.estimated > 0 ? "about " : ""}${dollars(spent.dollars)}`.replace("about under", "under");
  return {
    name: "Spent today", tone: spent.reached ? "bad" : "good", hint: `${counted(spent.calls, "side call")} since midnight UTC`,
    state: spent.limit === undefined ? sum : `${sum} of ${dollars(spent.limit)}`,
    detail: spent.reached && `The daily limit is reached, so no paid model reads until ${when(spent.resets)}.`,
  };
}

function eye({ eye, cause, fix }) {
  const name = `Eye ${eye}`;
  return cause ? { name, tone: "bad", state: "failing", detail: `${cause}; ${fix}` } : { name, tone: "good", state: "no fault seen" };
}

// An endpoint is judged by its last turn, as is an upstream that is not in the settings.
function endpoints(providers, turns) {
  const judged = (turn) => (turn ? { tone: failed(turn) ? "bad" : "good", state: `last: ${answer(turn)}` } : { state: "no turn yet" });
  const lines = providers.flatMap((provider) => provider.endpoints.map((endpoint) => {
    const several = provider.endpoints.length > 1, wait = Math.ceil(endpoint.cooldown_seconds);
    const last = turns.find((turn) => turn.provider === provider.name && (!several || turn.endpoint === endpoint.label));
    return {
      name: several ? `${provider.name} · ${endpoint.label}` : provider.name, hint: endpoint.base_url,
      ...(wait ? { tone: "warn", state: `cooling for ${wait} s` } : judged(last)),
    };
  }));
  const others = new Set(turns.map((turn) => turn.provider).filter((name) => !providers.some((provider) => provider.name === name)));
  return [...lines, ...[...others].map((name) => ({ name, ...judged(turns.find((turn) => turn.provider === name)) }))];
}
