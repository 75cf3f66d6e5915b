// Calls to the proxy, and the page's place under it.

// The base leaves out any token typed into the address, which fetch would refuse.
export const address = (path) => `${location.origin}${location.pathname}lendeye/${path}`;

export const inSession = location.pathname.startsWith("/lendeye/session/");
// The proxy of `lendeye run` has its page under a path of its own, and serves one client.
export const launched = !inSession && location.pathname !== "/";

// call returns the answer's JSON, or null if it has none. An error has the proxy's words and the status.
export async function call(path, options) {
  const response = await fetch(address(path), options).catch((error) => {
    throw error.name === "TypeError" ? new Error("the proxy cannot be reached") : error;
  });
  if (response.status === 401 && inSession) location.replace("/");
  if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
  return response.status === 204 ? null : response.json();
}

export async function signOut() {
  await call("sign-out", { method: "POST" });
  location.replace("/");
}
