// Trying a file: chosen, dropped or pasted.

import { $ } from "./dom.js";
import { tell } from "./notice.js";
import { call } from "./proxy.js";

const largestFile = 64 << 20;

// takeFiles calls open with the id of each file's entry in the list.
export function takeFiles(open) {
  async function read(files) {
    const failures = [];
    for (const file of files) {
      tell(`Reading ${file.name}…`, { fade: false });
      try {
        if (file.size > largestFile) throw new Error("an attachment may have up to 64 MiB");
        open(await call(`attachments?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file }));
      } catch (error) {
        failures.push(`${file.name}: ${error.message}`);
      }
    }
    tell(failures.length ? `That failed: ${failures.join("; ")}` : "");
  }
  function take(event, { files }) {
    if (files.length === 0) return;
    event.preventDefault();
    read([...files]);
  }

  $("try").onclick = () => $("file").click();
  $("file").onchange = (event) => {
    take(event, event.target);
    event.target.value = "";
  };
  // Text that is copied from an office program comes with a picture of itself.
  document.onpaste = (event) => (event.target.matches?.("textarea, input") && event.clipboardData.getData("text")) || take(event, event.clipboardData);
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = (event) => event.relatedTarget || document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.body.classList.remove("dragging");
    take(event, event.dataTransfer);
  };
}
