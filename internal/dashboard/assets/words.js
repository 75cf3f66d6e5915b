// Words for numbers, times and names.

export const counted = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
export const duration = (s = 0) => (s < 1 ? `${Math.round(s * 1000)} ms` : `${s.toFixed(1)} s`);
export const dollars = (cost) => (cost > 0 && cost < 0.0001 ? "under $0.0001" : `$${cost.toFixed(cost > 0 && cost < 0.1 ? 4 : 2)}`);
export const size = (n) => (n < 1e3 ? `${n} B` : n < 1e6 ? `${Math.round(n / 1e3)} kB` : `${(n / 1e6).toFixed(1)} MB`);

// when leaves out the year if it is this one.
export function when(time) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString([], { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}
export const exactly = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const failed = ({ kind, status, failure }) => kind === "request" && (status === 0 || status >= 400 || Boolean(failure));
export const answer = ({ status }) => (status ? `HTTP ${status}` : "no answer");

const sources = { setting: "your setting", proof: "the canary", endpoint: "the endpoint", catalog: "the catalog" };
export const verdict = (target) => (sources[target.source] ? `${target.verdict}, says ${sources[target.source]}` : target.verdict);

export const title = (request) => (request.kind === "dropped" ? "Tried on this page" : request.model || "No model named");

export const byUser = "user";
const readers = new Map([["PP-OCRv6", "PP-OCRv6 (local)"], ["tesseract", "Tesseract (local)"], ["lendeye", "lendeye (local)"], [byUser, "you"]]);
export const reader = (name) => readers.get(name) ?? name;

const nouns = new Map([["image", "Picture"], ["audio", "Sound"], ["video", "Video"]]);
export const noun = (mediaType = "") => nouns.get(mediaType.split("/")[0]) ?? "File";
