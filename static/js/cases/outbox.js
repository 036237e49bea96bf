// Saves, sent one at a time and in order. One leaves the outbox only when the server has
// acknowledged it, or the clerk has been told that it was refused. The outbox outlasts a reload
// or a new sign-in, and each save has a token, so that sending it twice counts once.

import { ask, fill } from "./dialogs.js";
import { request } from "./server.js";

const RETRY = 3000;
const store = `outbox-${document.getElementById("workspace").dataset.owner}`;
const banner = document.getElementById("unsaved");
const status = document.getElementById("saving");
const pageName = Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(16).padStart(8, "0")).join("");

let waiting = JSON.parse(sessionStorage.getItem(store) ?? "[]");
let count = 0;
let sending = null;
let wake = () => {};
let listener;

export const stuck = () => !banner.hidden;
export const empty = () => !waiting.length;
export const retry = () => wake();

/** Resolves once everything sent so far is dealt with: to false if any of it was not saved. */
export const drained = () => sending ?? Promise.resolve(true);

/** `saved(save, text)` hears of each acknowledgement, `refused(save)` of each refusal. */
export function open(callbacks) {
  listener = callbacks;
  if (waiting.length) sending = flush();
}

/** A save has a `url`, a `body`, `what` it is in words, the address of its `screen`, and may have a `heading` for its refusal. */
export function send({ body, ...save }) {
  keep([...waiting, { ...save, body: { ...body, token: `${pageName}-${++count}` } }]);
  sending ??= flush();
}

function keep(saves) {
  waiting = saves;
  sessionStorage.setItem(store, JSON.stringify(waiting));
  status.textContent = waiting.length ? "Saving…" : "Saved";
}

async function flush() {
  let whole = true;
  status.toggleAttribute("data-sending", true);
  while (waiting.length) {
    const save = waiting[0];
    const { code, text } = await deliver(save);
    if (code < 300) {
      keep(waiting.slice(1));
      await listener.saved(save, text);
    } else if (code === 409 && (await ask(fill("conflict", { detail: text }, true))) === "replace") {
      save.body.resolve = true;
    } else {
      whole = false;
      await refuse(save, code, text);
    }
  }
  sending = null;
  status.toggleAttribute("data-sending", false);
  return whole;
}

/** What followed a refused save in the same case rested on it, so it is given up with it. */
async function refuse(save, code, text) {
  const [path] = save.url.split("?");
  const lost = waiting.filter((later) => later.url.split("?")[0] === path);
  if (code !== 409 || lost.length > 1) {
    const reasons = { 409: "You kept the earlier decision.", 422: text };
    const detail = reasons[code] ?? "The server refused it. The case may no longer be yours to decide.";
    await ask(fill("refusal", { what: save.heading ?? `Not saved: ${describe(lost)}`, detail }));
  }
  keep(waiting.filter((later) => !lost.includes(later)));
  status.textContent = "Not saved";
  await listener.refused(save);
}

/** Try until the server gives an answer that is about the save itself. */
async function deliver(save) {
  for (;;) {
    const answer = await request(save.url, save.body)
      .then(async (response) => ({ code: response.status, text: await response.text() }))
      .catch(() => ({ code: 503 }));
    // A sign-in elsewhere changes the CSRF token, which shows as 403.
    const signedOut = answer.code === 401 || answer.code === 403;
    banner.hidden = !signedOut && answer.code < 500;
    if (banner.hidden) return answer;
    warn(signedOut ? "signed-out" : "offline");
    await new Promise((resolve) => setTimeout((wake = resolve), RETRY));
  }
}

function warn(reason) {
  status.textContent = "Not saved";
  banner.querySelector("[data-what]").textContent = describe(waiting);
  for (const line of banner.querySelectorAll("[data-reason]")) line.hidden = line.dataset.reason !== reason;
  banner.querySelector("[data-sign-in]").search = new URLSearchParams({ next: location.pathname + location.search });
}

const describe = (saves) => saves.map((save) => save.what).join("; ");

let signingIn = false;
banner.querySelector("[data-sign-in]").addEventListener("click", () => (signingIn = true));
addEventListener("online", retry);
addEventListener("beforeunload", (event) => {
  if (waiting.length && !signingIn) event.preventDefault();
});
