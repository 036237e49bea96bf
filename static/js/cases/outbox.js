// Saves, sent one at a time and in order. One leaves the outbox only when the server has
// acknowledged it, the clerk has been told that it was refused, or the clerk has set it aside.
// Until then `unsent.js` keeps it. Each save has a token, so that sending it twice counts once.

import * as unsent from "../unsent.js";
import { ask, fill } from "./dialogs.js";
import { request } from "./server.js";
import { gettext } from "./words.js";

const RETRY = 3000;
const resume = document.getElementById("workspace").dataset.next;
const SET_ASIDE = Symbol();
const banner = document.getElementById("unsaved");
const status = document.getElementById("saving");
const pageName = Array.from(crypto.getRandomValues(new Uint32Array(3)), (n) => n.toString(16).padStart(8, "0")).join("");

let waiting = unsent.takeOver(resume);
let count = 0;
let sending = null;
let wake = () => {};
let leaving = false;
let listener;

export const stuck = () => !banner.hidden;
export const empty = () => !waiting.length;
export const retry = () => wake();

/** Stop trying the save that is stuck, so that later ones can go. */
export function setAside() {
  leaving = true;
  wake();
}

/** Resolves once everything sent so far is dealt with: to false if any of it was not saved. */
export const drained = () => sending ?? Promise.resolve(true);

/** `saved(save, text)` hears of each acknowledgement, `refused(save)` of each refusal. */
export function open(callbacks) {
  listener = callbacks;
  if (waiting.length) sending = flush();
}

/**
 * A save has a `url`, a `body`, `what` it is in words and the address of its `screen`. It may have
 * a `heading` for its refusal, and is `passing` if it would mean something else on a later visit.
 */
export function send({ body, ...about }) {
  const save = { ...about, resume, made: performance.timeOrigin + performance.now(), body: { ...body, token: `${pageName}-${++count}` } };
  if (!save.passing) unsent.keep(save);
  hold([...waiting, save]);
  sending ??= flush();
}

/** The save, and what rested on it: later saves in its case, and any undo, which would now take back something else. */
const withSequel = (save) => waiting.filter((later) => later.passing || later.url.split("?")[0] === save.url.split("?")[0]);

function drop(saves) {
  saves.forEach(unsent.forget);
  hold(waiting.filter((save) => !saves.includes(save)));
}

function hold(saves) {
  waiting = saves;
  status.textContent = waiting.length ? gettext("Saving…") : gettext("Saved");
}

async function flush() {
  let whole = true;
  status.toggleAttribute("data-sending", true);
  while (waiting.length) {
    const save = waiting[0];
    const { code, text } = await deliver(save);
    if (code === SET_ASIDE) {
      whole = false;
      await putAside(save);
    } else if (code < 300) {
      drop([save]);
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

async function putAside(save) {
  const aside = withSequel(save);
  drop(aside);
  banner.hidden = true;
  status.textContent = "";
  await unsent.setAside(aside.filter((each) => !each.passing));
  await listener.refused(save);
}

async function refuse(save, code, text) {
  const lost = withSequel(save);
  if (code !== 409 || lost.length > 1) {
    const reasons = { 409: gettext("You kept the earlier decision."), 422: text };
    const detail = reasons[code] ?? gettext("The server refused it. The case may no longer be yours to decide.");
    await ask(fill("refusal", { what: save.heading ?? gettext("Not saved: %(what)s", { what: describe(lost) }), detail }));
  }
  drop(lost);
  status.textContent = "";
  await listener.refused(save);
}

/** Try until the server gives an answer that is about the save itself. */
async function deliver(save) {
  leaving = false;
  for (;;) {
    const asked = new Promise((resolve) => (wake = resolve));
    const answer = await request(save.url, save.body)
      .then(async (response) => ({ code: response.status, text: await response.text() }))
      .catch(() => ({ code: 503, unreached: true }));
    // A sign-in elsewhere changes the CSRF token, which shows as 403.
    const signedOut = answer.code === 401 || answer.code === 403;
    banner.hidden = !signedOut && answer.code < 500;
    if (banner.hidden) return answer;
    warn(signedOut ? "signed-out" : answer.unreached ? "offline" : "failing");
    await Promise.race([asked, new Promise((resolve) => setTimeout(resolve, RETRY))]);
    if (leaving) return { code: SET_ASIDE };
  }
}

function warn(reason) {
  status.textContent = gettext("Not saved");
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
