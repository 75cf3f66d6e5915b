// The extension that `lendeye run` gives to pi. $LENDEYE_PI names a file with its
// routes, its MCP server and perhaps a provider to add.
import { readFileSync } from "node:fs";

export default async function (pi) {
  const { routes, provider, mcp } = JSON.parse(readFileSync(process.env.LENDEYE_PI, "utf8"));
  routes.sort((a, b) => b.from.length - a.from.length);
  const routeOf = (url) => routes.find(({ from }) => `${url}/`.startsWith(`${from}/`));

  // pi picks a provider's dialect by its base URL, so requests are turned aside
  // as they leave and the models keep their addresses.
  const fetch = (globalThis.lendeyeFetch ??= globalThis.fetch);
  globalThis.fetch = (input, init) => {
    const url = String(input.url ?? input);
    const route = routeOf(url);
    if (!route) return fetch(input, init);
    const to = route.to + url.slice(route.from.length);
    return fetch(input.url ? new Request(to, input) : to, init);
  };

  const letSee = (_event, { model }) => {
    const routed = model && (routeOf(model.baseUrl) || routeOf(`${model.baseUrl}/v1`));
    if (routed && !model.input.includes("image")) model.input = [...model.input, "image"];
  };
  for (const event of ["session_start", "model_select", "before_agent_start"]) pi.on(event, letSee);

  if (provider) {
    pi.registerProvider(provider.name, {
      baseUrl: provider.baseUrl,
      apiKey: provider.keyVar || "none",
      api: provider.api,
      models: [{
        id: provider.model, name: provider.model, reasoning: false, input: ["text", "image"],
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow: provider.contextWindow, maxTokens: provider.maxTokens,
        // At lendeye's address pi cannot tell the provider, so it leaves out what only some take.
        compat: { supportsStore: false, supportsDeveloperRole: false, supportsStrictMode: false },
      }],
    });
  }
  if (mcp) await addTools(pi, mcp, fetch);
}

// pi has no MCP client, so each of the server's tools becomes one of pi's own.
async function addTools(pi, { url, headers, prefix }, fetch) {
  headers = { ...headers, "Content-Type": "application/json", Accept: "application/json, text/event-stream" };
  let id = 0;
  async function send(message, signal) {
    const response = await fetch(url, { method: "POST", headers, signal, body: JSON.stringify({ jsonrpc: "2.0", ...message }) });
    const body = await response.text();
    if (!response.ok) throw new Error(`lendeye's MCP server answered ${response.status}: ${body}`);
    const session = response.headers.get("Mcp-Session-Id");
    if (session) headers["Mcp-Session-Id"] = session;
    return body;
  }
  async function call(method, params, signal) {
    const body = await send({ id: ++id, method, params }, signal);
    const lastEvent = body.split("\n").findLast((line) => line.startsWith("data:"));
    const { result, error } = JSON.parse(lastEvent?.slice("data:".length) ?? body);
    if (error) throw new Error(error.message);
    return result;
  }

  await call("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "pi", version: "0" } });
  await send({ method: "notifications/initialized" });
  for (const { name, description, inputSchema } of (await call("tools/list", {})).tools) {
    pi.registerTool({
      name: prefix + name, label: name, description, parameters: inputSchema,
      async execute(_id, args, signal) {
        const { content, isError } = await call("tools/call", { name, arguments: args }, signal);
        if (isError) throw new Error(content.map((part) => part.text).join("\n"));
        return { content: content.filter(({ type }) => type === "text" || type === "image"), details: {} };
      },
    });
  }
}
