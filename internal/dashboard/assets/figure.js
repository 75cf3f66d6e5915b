// An attachment's pictures: plain, with the measured boxes, or beside the one before.

import { button, el, put } from "./dom.js";
import { boxes, changes } from "./overlay.js";
import { address, call } from "./proxy.js";

// thumbnail leaves a blank sheet where there is no picture.
export function thumbnail(id) {
  const img = id && el("img", { loading: "lazy", fetchPriority: "low", alt: "", draggable: false, src: address(`attachments/${id}/thumbnail`) });
  if (img) img.onerror = () => img.remove();
  return el("span.thumbnail", {}, img);
}

// figures returns the nodes for a picture, or for those inside a document, in the order of its text.
export function figures(a, before) {
  if (a.id && a.width) return viewer(a, before);
  const place = (id) => (a.text?.includes(id) ? a.text.indexOf(id) : Number.MAX_SAFE_INTEGER);
  return [...new Set(a.figures)].sort((x, y) => place(x) - place(y)).map((id) =>
    el("figure", {}, picture(id), el("figcaption", {}, el("a", { href: `#${id}` }, `Open ${id}`))));
}

function picture(id) {
  const href = address(`attachments/${id}/picture`);
  const img = el("img", { loading: "lazy", draggable: false, alt: `The picture ${id}`, src: href });
  const node = el("a.picture", { href, target: "_blank" }, img);
  img.onerror = () => node.replaceWith(el("p.quiet", {}, "The original is not stored, or cannot be shown."));
  return node;
}

function viewer(a, before) {
  const earlier = before && el("figure", { hidden: true }, el("figcaption", {}, `Before: ${before.id}`), picture(before.id));
  const caption = el("figcaption", { hidden: true }, `After: ${a.id}`), shown = picture(a.id);
  const layer = el("span.layer"), legend = el("div.legend");
  shown.append(layer);

  const overlays = {
    Picture: null,
    Boxes: async () => boxes(await call(`attachments/${a.id}/boxes`), a),
    ...(before && { Change: async () => changes(await call(`attachments/${a.id}/changes/${before.id}`), a) }),
  };
  const tabs = Object.keys(overlays).map((name) => button(name, () => void view(name), { className: "small" }));
  let latest;
  async function view(name) {
    for (const tab of tabs) tab.ariaPressed = tab.textContent === name;
    if (before) earlier.hidden = caption.hidden = name !== "Change";
    put(layer);
    put(legend, overlays[name] && el("p.quiet", {}, "Measuring…"));
    const ours = (latest = {});
    if (!overlays[name]) return;
    await inView(legend);
    const drawn = await overlays[name]().catch((error) => ({ legend: el("p.quiet", {}, `It cannot be measured: ${error.message}`) }));
    if (latest !== ours) return;
    put(layer, drawn.layer);
    put(legend, drawn.legend);
  }
  view(before && a.since === before.id ? "Change" : "Picture");
  return [el("div.tabs", { role: "group", ariaLabel: "View" }, tabs), el("div.frames", {}, earlier, el("figure", {}, caption, shown)), legend];
}

// inView waits until a node's card is on the screen, so that a long history is not measured all at once.
async function inView(node) {
  await null; // by then it is in its card
  const card = node.closest("article");
  return new Promise((resolve) => new IntersectionObserver((entries, observer) => {
    if (entries.some((entry) => entry.isIntersecting)) resolve(observer.disconnect());
  }).observe(card ?? node));
}
