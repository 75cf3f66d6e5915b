// The page's state: it polls the proxy, and shows the view that the address names.

import { $ } from "./dom.js";
import { takeFiles } from "./files.js";
import { showHealth } from "./health.js";
import { hasAttachments, showRequests } from "./list.js";
import { tell } from "./notice.js";
import { call, inSession, signOut } from "./proxy.js";
import { closeRequest, showRequest } from "./request.js";
import { showAttachment, showStored } from "./stored.js";
import { showWelcome } from "./welcome.js";

// A refresh that takes longer than patience is shown as that, and one of its calls is given up after longestCall.
const patience = 4000, longestCall = 30_000;
const main = document.querySelector("main");

let listing = { version: "", pending: [], requests: [] };
// place is "stored", an attachment's id, a request's id, or "" to follow the latest request.
let place = "";
let openID = null;
let healthDue = 0;

const inStore = () => place === "stored" || /^att_[0-9a-f]+$/.test(place);
const poll = (path) => call(path, { signal: AbortSignal.timeout(longestCall), priority: "high" });

// refresh brings the page up to date. Refreshes take turns, so that a slow answer cannot overwrite a newer one.
let turn = Promise.resolve();
function refresh({ all = false } = {}) {
  turn = turn.then(async () => {
    const late = setTimeout(() => pulse("warn", "Not answering"), patience);
    await update(all).then(
      () => pulse("good", "Live"),
      (error) => pulse("bad", error.status === 401 ? "Signed out" : "Not connected"));
    clearTimeout(late);
  });
  return turn;
}
const reload = () => refresh({ all: true });

function pulse(tone, words) {
  if ($("pulse").textContent !== words) Object.assign($("pulse"), { className: `state ${tone}`, textContent: words });
}

async function update(all) {
  const changed = await poll(`requests?seen=${listing.version}`);
  listing = changed ?? listing;
  if (!inStore()) await updateRequest(all || Boolean(changed));
  showRequests(listing, inStore() ? null : openID);
  if (all || changed || Date.now() > healthDue) {
    const health = await poll("health");
    showHealth(health, listing.requests);
    showWelcome(health, listing.requests);
    healthDue = Date.now() + 5000;
  }
}

// A request that is being read stays open even once it has left the list.
async function updateRequest(changed) {
  const ids = listing.requests.filter(hasAttachments).map((request) => request.id);
  if (place && Number(place) !== openID && !ids.includes(Number(place))) pin("");
  const id = Number(place) || (ids[0] ?? null);
  if (ids.includes(id) && (changed || id !== openID)) showRequest(await poll(`requests/${id}`), reload);
  else if (id !== null && !ids.includes(id)) closeRequest();
  if (id !== openID && !inStore()) main.scrollTop = 0;
  openID = id;
  if (!inStore()) showOnly(id === null ? "welcome" : "request");
}

function showOnly(view) {
  for (const section of main.querySelectorAll(":scope > section")) section.hidden = section.id !== view;
}

function pin(to) {
  place = String(to);
  history.replaceState(null, "", `#${place}`);
  $("follow").ariaPressed = place === "";
  $("open-stored").ariaCurrent = inStore() ? "page" : null;
}

function go(to) {
  const from = place;
  pin(to);
  if (place === "stored") {
    showOnly("stored");
    showStored(from);
  } else if (inStore()) {
    showOnly("attachment");
    showAttachment(place, reload);
  }
  return reload();
}

takeFiles(go);
window.onhashchange = () => go(location.hash.slice(1));
$("open-stored").onclick = () => void (place === "stored" && go(place));
$("follow").onclick = () => go(place === "" ? openID ?? "" : "");
$("filter").oninput = () => showRequests(listing, inStore() ? null : openID);
$("requests").onkeydown = (event) => {
  const links = [...$("requests").querySelectorAll("li:not([hidden]) a")];
  const here = links.indexOf(event.target);
  const next = links[{ ArrowDown: here + 1, ArrowUp: here - 1, Home: 0, End: links.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
  go(next.parentNode.dataset.id);
};
// Whoever starts to read a request keeps it, however many more arrive.
for (const type of ["pointerdown", "focusin", "wheel"]) {
  $("request").addEventListener(type, () => place === "" && openID !== null && pin(openID), { passive: true });
}

$("sign-out").hidden = !inSession;
$("sign-out").onclick = () => signOut().catch((error) => tell(`You are still signed in: ${error.message}`));
// The sign-in page leads back here. The path opens nothing without its cookie.
if (inSession) localStorage.setItem("session", location.pathname);

document.onvisibilitychange = () => document.hidden || refresh();
for (await go(location.hash.slice(1)); ; ) {
  await new Promise((wake) => setTimeout(wake, 1000));
  if (!document.hidden) await refresh();
}
