// What the page says before there is a request to show.

import { $, draw } from "./dom.js";
import { launched } from "./proxy.js";

const variables = {
  chat: `OPENAI_BASE_URL=${location.origin}/v1`,
  responses: `OPENAI_BASE_URL=${location.origin}/v1`,
  messages: `ANTHROPIC_BASE_URL=${location.origin}`,
  gemini: `GOOGLE_GEMINI_BASE_URL=${location.origin}`,
  ollama: `OLLAMA_HOST=${location.origin}`,
};

// showWelcome offers only the wires that the upstream can serve. Without one, a path names the provider.
export function showWelcome(health, requests) {
  const lines = health.wires?.map((wire) => variables[wire]) ?? health.providers.map(({ name }) => `${location.origin}/p/${name}`);
  draw($("recipe"), lines, () => [...new Set(lines)].join("\n"));
  $("served").hidden = launched;
  $("launched").hidden = !launched;
  $("token-needed").hidden = !health.tokens;
  $("stripped").hidden = requests.length === 0;
}
