// The choice of a reader to read an attachment again.

import { button, el } from "./dom.js";
import { reader } from "./words.js";

// readerChoice has a button for each name, which calls read with it.
export function readerChoice(names, read) {
  if (names.length === 0) {
    return el("p.quiet", {}, "No reader is at hand. Name a model in eyes.models, or run lendeye setup for local OCR.");
  }
  return [el("span.quiet", {}, "Read again with"), names.map((name) => button(reader(name), () => read(name)))];
}
