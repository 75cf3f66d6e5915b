// Building elements. Strings always become text nodes.

export const $ = (id) => document.getElementById(id);

const kept = (children) => children.flat(Infinity).filter(Boolean);

// el builds an element from "tag.class.class". Children that are false, null or empty are left out.
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = Object.assign(document.createElement(tag), properties);
  node.classList.add(...classes);
  node.append(...kept(children));
  return node;
}

// svg is el for a drawing, which has attributes in place of properties.
export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...kept(children));
  return node;
}

export const put = (node, ...children) => node.replaceChildren(...kept(children));

// draw gives a node the children that build returns, unless it was last drawn from the same data.
// That keeps a selection, the focus and loaded pictures.
const drawn = new WeakMap();
export function draw(node, data, build) {
  const json = JSON.stringify(data);
  if (drawn.get(node) === json) return;
  drawn.set(node, json);
  put(node, build());
}

// button ignores presses while act runs. It is not disabled outright, since that would drop the focus.
export function button(label, act, properties = {}) {
  const node = el("button.button", { type: "button", ...properties }, label);
  node.onclick = async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await act();
    } finally {
      node.ariaBusy = null;
    }
  };
  return node;
}

// facts leaves out the names that have no value.
export function facts(values) {
  const known = Object.entries(values).filter(([, value]) => value);
  return el("dl.facts", {}, known.map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
}
