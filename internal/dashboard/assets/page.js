// The page's state: it polls the proxy, and acts on what the user does.

import { $, address, base } from "./dom.js";
import { requestView } from "./request.js";
import { hasAttachments, showHealth, showRequests } from "./side.js";

const largestFile = 64 << 20;
const main = document.querySelector("main");

let listing = { version: "", requests: [] };
let pinned = Number(location.hash.slice(1)) || null; // null follows the latest request
let open = { id: null, json: "" };
let healthDue = 0;

async function call(path, options) {
  const response = await fetch(address(path), options);
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
  return response.status === 204 ? null : response.json();
}

// refresh brings the page up to date. Refreshes take turns, so that a slow answer
// cannot overwrite a newer one.
let turn = Promise.resolve();
function refresh() {
  turn = turn.then(update).then(
    () => pulse("good", "Live"),
    (error) => pulse("bad", error.status === 401 ? "Signed out" : "Not connected"));
  return turn;
}

function pulse(tone, words) {
  if ($("pulse").textContent !== words) Object.assign($("pulse"), { className: `state ${tone}`, textContent: words });
}

async function update() {
  const changed = await call(`requests?seen=${listing.version}`);
  listing = changed ?? listing;
  const openable = listing.requests.filter(hasAttachments);
  // A request that is being read stays open even once it has left the list.
  if (pinned !== open.id && !openable.some((request) => request.id === pinned)) pinned = null;
  const id = pinned ?? openable[0]?.id ?? null;
  if (changed || id !== open.id) {
    showRequests(listing.requests, id);
    if (openable.some((request) => request.id === id)) show(await call(`requests/${id}`));
    else if (id === null) open = { id, json: "" };
  }
  $("follow").ariaPressed = pinned === null;
  $("request").hidden = id === null;
  $("welcome").hidden = id !== null;
  $("stripped").hidden = listing.requests.length === 0;
  if (changed || Date.now() > healthDue) {
    showHealth(await call("health"), listing.requests);
    healthDue = Date.now() + 5000;
  }
}

function show(request) {
  const json = JSON.stringify(request);
  if (json === open.json) return;
  const focused = main.contains(document.activeElement);
  $("request").replaceChildren(...requestView(request, {
    reread: (a) => attempt("Reading it again…", async () => {
      choose(await call(`requests/${request.id}/attachments/${a.id}/reread`, { method: "POST" }));
      return "Conversations that hold it get this reading from now on.";
    }),
    forget: (a) => attempt("", async () => {
      await call(`attachments/${a.id}`, { method: "DELETE" });
      if (!listing.requests.some(({ id }) => id === request.id)) choose(null);
      return "Forgotten. If a client sends it again, it is read afresh.";
    }),
  }));
  if (focused) main.focus({ preventScroll: true });
  if (request.id !== open.id) main.scrollTop = 0;
  open = { id: request.id, json };
}

function choose(id) {
  pinned = id;
  history.replaceState(null, "", `#${id ?? ""}`);
  refresh();
}

// attempt does what the user asked, and says how it went.
let fading;
async function attempt(doing, work) {
  clearTimeout(fading);
  $("message").textContent = doing;
  const result = await work().catch((error) => `That failed: ${error.message}`);
  await refresh();
  $("message").textContent = result ?? "";
  clearTimeout(fading);
  fading = setTimeout(() => ($("message").textContent = ""), 8000);
}

function tryFiles(files) {
  return attempt("", async () => {
    const failures = [];
    for (const file of files) {
      $("message").textContent = `Reading ${file.name}…`;
      try {
        if (file.size > largestFile) throw new Error("an attachment may have up to 64 MiB");
        choose(await call(`attachments?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file }));
      } catch (error) {
        failures.push(`${file.name}: ${error.message}`);
      }
    }
    if (failures.length) throw new Error(failures.join("; "));
  });
}

function takeFiles(event, { files }) {
  if (files.length === 0) return;
  event.preventDefault();
  tryFiles([...files]);
}

$("try").onclick = () => $("file").click();
$("file").onchange = (event) => {
  takeFiles(event, event.target);
  event.target.value = "";
};
document.onpaste = (event) => takeFiles(event, event.clipboardData);
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};
document.ondragleave = (event) => event.relatedTarget || document.body.classList.remove("dragging");
document.ondrop = (event) => {
  document.body.classList.remove("dragging");
  takeFiles(event, event.dataTransfer);
};

$("follow").onclick = () => choose(pinned === null ? open.id : null);
window.onhashchange = () => choose(Number(location.hash.slice(1)) || null);
$("requests").onkeydown = (event) => {
  const links = [...$("requests").querySelectorAll("a")];
  const here = links.indexOf(event.target);
  const next = links[{ ArrowDown: here + 1, ArrowUp: here - 1, Home: 0, End: links.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
  choose(Number(next.parentNode.dataset.id));
};
// Whoever starts to read a request keeps it, however many more arrive.
for (const type of ["pointerdown", "focusin", "wheel"]) {
  main.addEventListener(type, () => pinned === null && open.id !== null && choose(open.id), { passive: true });
}

// Clients get the proxy's address, without the secret of the link that signs in.
const proxy = base.replace(/\/(lendeye\/page\/[^/]+\/)?$/, "");
$("recipe").textContent = `OPENAI_BASE_URL=${proxy}/v1\nANTHROPIC_BASE_URL=${proxy}`;
document.onvisibilitychange = () => document.hidden || refresh();
for (await refresh(); ; ) {
  await new Promise((wake) => setTimeout(wake, 1000));
  if (!document.hidden) await refresh();
}
