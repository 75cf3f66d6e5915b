// What the store holds: a list with a search, and one attachment.

import { newCard } from "./card.js";
import { $, el, put } from "./dom.js";
import { thumbnail } from "./figure.js";
import { call } from "./proxy.js";
import { byUser, counted, exactly, reader, when } from "./words.js";

let next = "", searching = new AbortController(), typing;

// showStored keeps its place if the user comes back from one of its attachments.
export async function showStored(from) {
  const item = [...$("matches").children].find((li) => li.dataset.id === from);
  if (!item) return search();
  item.firstChild.focus();
  const found = await call(`attachments?q=${from}`).catch(() => null); // then the tile stays as it was
  const match = found?.matches.find(({ id }) => id === from);
  if (match) {
    put(item.firstChild, tile(match));
  } else if (found) {
    ((item.nextSibling ?? item.previousSibling)?.firstChild ?? $("search")).focus();
    item.remove();
    count(found.total);
  }
}

// search shows the first matches, or with after some more.
async function search(after = "") {
  searching.abort();
  const { signal } = (searching = new AbortController());
  $("found").textContent = "Looking…";
  try {
    const found = await call(`attachments?${new URLSearchParams({ q: $("search").value, after })}`, { signal });
    const items = found.matches.map((match) => {
      const item = el("li", {}, el("a", { href: `#${match.id}` }, tile(match)));
      item.dataset.id = match.id;
      return item;
    });
    $("matches")[after ? "append" : "replaceChildren"](...items);
    next = found.next ?? "";
    if (after) (items[0]?.firstChild ?? $("search")).focus();
    $("more").hidden = !next;
    count(found.total);
  } catch (error) {
    if (!signal.aborted) $("found").textContent = `The store cannot be listed: ${error.message}`;
  }
}

function count(total) {
  const shown = $("matches").children.length, all = counted(total, "attachment");
  if (total === 0) $("found").textContent = "Nothing is stored.";
  else if ($("search").value.trim()) $("found").textContent = `${next ? "The first " : ""}${shown} found among ${all}`;
  else $("found").textContent = next ? `The newest ${shown} of ${all}` : all;
}

function tile(match) {
  return [
    thumbnail(match.id),
    el("p.snippet", { className: match.snippet ? "" : "quiet" }, match.snippet || (match.by ? "No text" : "Not read")),
    el("div.line", {},
      match.by === byUser ? el("span.fate.good", {}, "corrected") : el("span.one-line", {}, match.by ? reader(match.by) : match.media_type),
      el("time", { dateTime: match.added, title: exactly(match.added) }, when(match.added))),
  ];
}

$("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
};
$("more").onclick = () => search(next);

// showAttachment calls changed after the user has changed it.
export async function showAttachment(id, changed) {
  const card = newCard({ label: "Stored text", reload: () => Promise.all([load(), changed()]) });
  async function load() {
    try {
      const stored = await call(`attachments/${id}`);
      // A fate belongs to a request.
      card.show({ ...stored, fate: "", text: stored.text ?? stored.extract, now: stored });
    } catch (error) {
      if (!card.node.firstChild) card.node.replaceWith(el("p.banner.warn", {}, `It cannot be shown: ${error.message}`));
    }
  }
  put($("stored-card"), card.node);
  $("back").focus();
  await load();
}
