// The case on screen: its rows, which of them is in focus, and that row's close-up.

import { hint } from "./dialogs.js";
import { address, parse, read } from "./server.js";

const holder = document.getElementById("screen");
let details = new Map();
let side = 0;

export const screen = () => holder.firstElementChild;
export const rows = (selector = "") => [...holder.querySelectorAll(`[data-row]${selector}`)];
export const row = () => rows(".focus")[0];
export const questions = () => [...rows(".open[data-sweep]"), ...rows(".open:not([data-sweep])")];
export const people = (of = row()) => [...(of?.querySelectorAll(".person") ?? [])];
export const person = () => people()[side] ?? people()[0];
export const keyed = (key) => rows().find((each) => each.dataset.row === key);

/** Those of the rows that are not scrolled out of sight. */
export function inSight(selector) {
  const frame = holder.querySelector(".case-table").getBoundingClientRect();
  return rows(selector).filter((each) => {
    const { top, bottom } = each.getBoundingClientRect();
    return top >= frame.top && bottom <= frame.bottom + 1;
  });
}

/** Show another case. */
export function show(next = screen()) {
  holder.replaceChildren(next);
  const { focus: key } = next.dataset;
  details = new Map(key ? [[key, Promise.resolve(next.querySelector(".pair-detail").innerHTML)]] : []);
  side = 0;
  focusOn({ key, record: next.dataset.chosen });
}

/** Where the focus is: the row's `key`, and the `record` of the person chosen in it. */
export const place = () => ({ key: row()?.dataset.row, record: person()?.dataset.record });

function rowAt({ key, record }) {
  const theirs = rows().filter((each) => each.dataset.row.split(",").includes(record));
  return keyed(key) ?? theirs.find((each) => !each.matches(".nonmatch")) ?? theirs[0];
}

/** Go to a place. The focus follows its person, even into another row or across one. */
export function focusOn(wanted) {
  const target = rowAt(wanted) ?? row() ?? keyed(screen().dataset.focus);
  const at = people(target ?? null).findIndex((each) => each.dataset.record === wanted.record);
  focus(target, at < 0 || people(target).length < 2 ? side : at);
}

/** Show the same case afresh. After an answer to a pair, the focus goes on to any open question. */
export function redraw(next, answered) {
  const [before, top] = [place(), holder.querySelector(".case-table").scrollTop];
  next.querySelector(".pair-detail").replaceWith(holder.querySelector(".pair-detail"));
  holder.replaceChildren(next);
  holder.querySelector(".case-table").scrollTop = top;
  details = new Map();
  const [question] = questions();
  if (answered && question && !rowAt(before)?.matches(".open")) focus(question);
  else focusOn(before);
}

export function focus(target, newSide = side) {
  side = newSide;
  for (const old of holder.querySelectorAll(".focus, .chosen")) old.classList.remove("focus", "chosen");
  if (target) {
    for (const each of rows("[aria-current]")) each.removeAttribute("aria-current");
    target.classList.add("focus");
    target.setAttribute("aria-current", "true");
    person().classList.add("chosen");
    target.scrollIntoView({ block: "nearest" });
    showDetail(target);
  }
  holder.dispatchEvent(new Event("focused", { bubbles: true }));
}

export function move(step) {
  const all = rows();
  focus(all[all.indexOf(row()) + step] ?? row());
}

/** Mark rows as answered without waiting for the server, and go on to the next question. */
export function mark(answered, state, wording) {
  const later = rows().slice(rows().indexOf(row()));
  for (const each of answered) {
    each.className = each.matches(".focus") ? `${state} focus` : state;
    each.querySelector(".verdict .badge").textContent = wording;
  }
  if (state === "match" && !holder.closest("[data-one-file]")) {
    // The server is about to drop these people's other questions; a quick key must not answer one.
    const taken = new Set(answered.flatMap((each) => each.dataset.row.split(",")));
    const shares = (each) => !each.dataset.flagged && each.dataset.row.split(",").some((id) => taken.has(id));
    for (const rival of questions().filter(shares)) rival.classList.remove("open");
  }
  focus(questions().find((each) => "sweep" in each.dataset && later.includes(each)) ?? questions()[0] ?? row());
}

function detail(target) {
  const key = target.dataset.row;
  if (!details.has(key)) {
    const asked = read(address(screen().dataset.url.split("?")[0], { of: key }, "detail/"));
    asked.catch(() => details.delete(key));
    details.set(key, asked);
  }
  return details.get(key);
}

async function showDetail(target) {
  const panel = holder.querySelector(".pair-detail");
  const shown = () => panel.querySelector("[data-of]")?.dataset.of;
  // Until the right close-up comes, the last one must not pass for it.
  panel.classList.toggle("behind", shown() !== target.dataset.row);
  const coming = questions().find((each) => each !== target);
  try {
    const html = await detail(target);
    if (target !== row()) return;
    if (panel.drawn !== html) panel.replaceChildren(parse(html));
    panel.drawn = html;
    panel.classList.remove("behind");
    if (coming) detail(coming);
  } catch (error) {
    hint(error.message);
  }
}

holder.addEventListener("click", ({ target }) => {
  const clicked = target.closest("[data-row]");
  const cell = target.closest("td");
  if (clicked && cell) focus(clicked, +(cell.cellIndex > clicked.querySelector(".verdict").cellIndex));
});
