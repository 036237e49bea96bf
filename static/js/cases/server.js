// Requests to the server, and the HTML that it answers with.

import { gettext } from "./words.js";

const PATIENCE = 20_000;
const csrfToken = document.querySelector("meta[name=csrf-token]").content;

export function request(url, body) {
  return fetch(url, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: { "X-Screen": "1", "X-CSRFToken": csrfToken },
    signal: AbortSignal.timeout(PATIENCE),
  });
}

/** The text of a successful answer. Anything else is thrown, in words for the clerk. */
export async function read(url) {
  const response = await request(url).catch(() => null);
  if (response?.ok) return response.text();
  if (response?.status === 422) throw new Error(await response.text());
  if (response?.status === 401) throw new Error(gettext("You have been signed out. Reload the page to sign in."));
  throw new Error(gettext("The server cannot be reached. Try again in a moment."));
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/** The address, or one below it, with these parameters set or, where null, removed. */
export function address(url, parameters = {}, below = "") {
  const changed = new URL(url, location.href);
  changed.pathname += below;
  for (const [name, value] of Object.entries(parameters)) {
    if (value == null || value === "") changed.searchParams.delete(name);
    else changed.searchParams.set(name, value);
  }
  return changed.pathname + changed.search;
}
