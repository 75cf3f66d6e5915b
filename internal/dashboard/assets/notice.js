// Telling and asking the user, over the page.

import { $ } from "./dom.js";

let fading;

// tell shows a message, which stays unless it is told to fade.
export function tell(message, { fade = true } = {}) {
  clearTimeout(fading);
  $("message").textContent = message;
  if (fade) fading = setTimeout(() => ($("message").textContent = ""), 10_000);
}

// confirmed asks before something that cannot be undone. Cancel comes first, and so has the focus.
export function confirmed(question, detail, action) {
  const dialog = $("question");
  $("question-title").textContent = question;
  $("question-detail").textContent = detail;
  $("yes").textContent = action;
  // The second click of a double click is no answer, wherever it lands.
  $("yes").onclick = (event) => event.detail < 2 && dialog.close("yes");
  $("no").onclick = (event) => event.detail < 2 && dialog.close();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}
