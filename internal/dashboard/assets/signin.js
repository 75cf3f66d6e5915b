// The sign-in page. The proxy answers with the path of a session, or with a refusal to show.

const form = document.querySelector("form"), refusal = document.getElementById("refusal");

form.token.focus();
form.onsubmit = async (event) => {
  event.preventDefault();
  refusal.textContent = "";
  try {
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    const text = (await response.text()).trim();
    if (response.ok) return location.replace(text + location.hash);
    refusal.textContent = response.status === 401 ? text : `The proxy refused with HTTP ${response.status}.`;
  } catch {
    refusal.textContent = "The proxy cannot be reached.";
  }
  form.token.select();
};

// A browser that is still signed in goes back to its session.
const session = localStorage.getItem("session");
if (session && (await fetch(`${session}favicon.ico`).catch(() => null))?.ok) location.replace(session + location.hash);
