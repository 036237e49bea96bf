// Going from case to case. The next one is fetched while the clerk works on this one.

import * as table from "./table.js";
import { hint } from "./dialogs.js";
import * as outbox from "./outbox.js";
import { address, parse, read } from "./server.js";
import { gettext, ngettext } from "./words.js";

const { next: nextUrl, filters, undo: undoUrl } = document.getElementById("workspace").dataset;
const filtering = Object.fromEntries(new URLSearchParams(filters));
const MOST_SKIPPED = 150;
const skipped = [];
let upcoming = null;

export const list = filtering.queue ?? "open";
const screenOf = (html) => parse(html).firstElementChild;
const pathOf = (url) => url.split("?")[0];
const onScreen = (url) => pathOf(url) === pathOf(table.screen().dataset.url);

export function display(screen) {
  table.show(screen);
  history.replaceState(null, "", address(table.screen().dataset.url, filtering));
}

/** Show the screen at an address, with the focus at any `place`. Resolves to whether that worked. */
export async function visit(url, place) {
  try {
    const moving = !onScreen(url);
    display(screenOf(await read(url)));
    if (place) table.focusOn(place);
    if (moving) lookAhead();
    return true;
  } catch (error) {
    hint(error.message);
    return false;
  }
}

async function fetchNext(current) {
  const passed = skipped.slice(-MOST_SKIPPED).join();
  const screen = screenOf(await read(address(nextUrl, { ...filtering, current, skipped: passed })));
  showProgress(screen.dataset);
  return screen;
}

export function lookAhead() {
  const { household } = table.screen().dataset;
  upcoming = null;
  if (!household) return showProgress(table.screen().dataset);
  const ahead = (upcoming = {});
  ahead.coming = fetchNext(household).then((screen) => (ahead.screen = screen), () => null);
}

/** Leave the case on screen. `passOver` keeps it from coming round again. */
export async function advance(passOver) {
  const { household } = table.screen().dataset;
  if (passOver) skipped.push(household);
  const ready = upcoming?.screen ?? (await upcoming?.coming);
  upcoming = null;
  // An empty queue is never taken on trust: the last answer may have opened another case.
  if (ready?.dataset.household) {
    display(ready);
    catchUp(ready);
  } else if (await outbox.drained()) {
    await fetchNext().then(display, (error) => hint(error.message));
    lookAhead();
  }
}

/** At the end of a list, go where the screen suggests, or else to the queue. */
export function leaveList() {
  const links = [...table.screen().querySelectorAll("a.button")];
  (links.find((link) => link.matches(".primary")) ?? links.at(-1)).click();
}

/** A screen fetched ahead may have been overtaken. It is redrawn unless the clerk has acted on it. */
async function catchUp(screen) {
  await outbox.drained();
  if (!onScreen(screen.dataset.url)) return;
  lookAhead();
  const fresh = await read(screen.dataset.url).then(screenOf, () => null);
  if (!fresh || screen !== table.screen() || !outbox.empty()) return;
  const text = (of) => of.querySelector(".case-head").textContent + of.querySelector(".case-table").textContent;
  if ("held" in fresh.dataset) advance(false);
  else if (text(fresh) === text(screen)) screen.dataset.stamp = fresh.dataset.stamp;
  else table.redraw(fresh, true);
}

function showProgress({ decided, left }) {
  const tally = document.getElementById("progress");
  if (!tally || decided === undefined) return;
  tally.querySelector("span").textContent = [
    ngettext("%(count)s decided", "%(count)s decided", +decided),
    ngettext("%(count)s left", "%(count)s left", +left),
  ].join(", ");
  Object.assign(tally.querySelector("progress"), { max: +decided + +left || 1, value: +decided });
}

export function undo() {
  outbox.send({ url: undoUrl, body: {}, what: gettext("undo"), passing: true, heading: gettext("Nothing was undone"), screen: table.screen().dataset.url });
  return outbox.drained();
}

export const listener = {
  async saved(save, text) {
    if (save.url === undoUrl) {
      await visit(list === "wider" ? text.replace("show=", "ask=") : text);
      hint(table.screen().querySelector("[data-remark]")?.content.textContent.trim() ?? gettext("Undone."));
    } else if (text && outbox.empty() && onScreen(save.screen)) {
      table.redraw(screenOf(text), save.answered);
    }
  },
  refused: async (save) => (await visit(save.screen, save.place)) || visit(address(nextUrl, filtering)),
};
