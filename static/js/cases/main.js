// The case screen. Every key presses a button that has it in `data-key`, so that the keyboard
// and the mouse cannot come to differ.

import * as auditing from "./auditing.js";
import * as table from "./table.js";
import * as deciding from "./deciding.js";
import { hint } from "./dialogs.js";
import * as outbox from "./outbox.js";
import * as turns from "./turns.js";
import { gettext } from "./words.js";

const workspace = document.getElementById("workspace");
const { commands, possible } = "audit" in workspace.dataset ? auditing : deciding;
const MOVES = {
  h: () => workspace.querySelector(`[data-history="${table.person().dataset.record}"]`)?.click(),
  w: ({ repeat }) => repeat || openWebAddress(),
  arrowdown: () => table.move(1),
  arrowup: () => table.move(-1),
  j: () => table.move(1),
  k: () => table.move(-1),
  arrowleft: () => table.focus(table.row(), 0),
  arrowright: () => table.focus(table.row(), 1),
};
let busy = false;

/** Open the chosen person's web address or, if only the other person in the row has one, theirs. */
function openWebAddress() {
  const links = [...workspace.querySelectorAll("[data-web]:not(.behind *)")];
  (links.find((link) => link.dataset.web === table.person().dataset.record) ?? links[0])?.click();
}

/** Most commands need a row in focus. One listed as null needs nothing. */
function allowed(name) {
  return possible[name] === null || Boolean(table.row() && (possible[name]?.() ?? true));
}

async function run(button) {
  const name = button.dataset.command;
  if (name === "retry") return outbox.retry();
  if (name === "setAside") return outbox.setAside();
  if (outbox.stuck()) return hint(gettext("Nothing more can be decided until your last decision is saved."));
  // A key pressed while the screen is changing would answer a question that nobody has seen.
  if (busy || !allowed(name)) return;
  hint("");
  const running = commands[name](button.dataset);
  if (!running) return;
  busy = workspace.ariaBusy = true;
  try {
    await running;
  } finally {
    busy = workspace.ariaBusy = false;
  }
}

workspace.addEventListener("focused", () => {
  for (const button of workspace.querySelectorAll(".case-actions button")) {
    button.setAttribute("aria-disabled", !allowed(button.dataset.command));
  }
  const done = Boolean(table.row()) && !table.questions().length;
  workspace.querySelector("[data-command=next]")?.classList.toggle("primary", done);
});

workspace.addEventListener("click", ({ target, detail }) => {
  const button = target.closest("button");
  // After a click with the mouse, Enter must still mean the next case.
  if (detail && !button?.closest("dialog")) button?.blur();
  // The second click of a double-click would answer the next question unseen.
  if (button?.dataset.command && (detail < 2 || button.dataset.command === "undo")) run(button);
});

/** The key's letter or digit. AZERTY's digits need no Shift, and other alphabets go by position. */
function keyOf({ key, code, shiftKey }) {
  const digit = !shiftKey && code.match(/^Digit(\d)$/);
  const letter = /^[^ -~]+$/.test(key) && code.match(/^Key(\w)$/);
  return ((digit || letter)?.[1] ?? key).toLowerCase();
}

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = keyOf(event);
  const undoing = key === "z" && !event.shiftKey;
  if (event.altKey || ((event.ctrlKey || event.metaKey) && !undoing)) return;
  if (event.defaultPrevented || target.matches("input, textarea")) return;
  if (key === "enter" && target.matches("a, button, summary")) return;
  const dialog = [...document.querySelectorAll("dialog[open]")].at(-1);
  const buttons = dialog ? dialog.querySelectorAll("[data-key]") : workspace.querySelectorAll("[data-key]:not(dialog *, .behind *)");
  const button = [...buttons].find((each) => each.dataset.key.split(" ").includes(key));
  const move = !dialog && table.row() && MOVES[key];
  if (!button && !move) return;
  event.preventDefault();
  if (move) move(event);
  else if (!event.repeat) button.click();
});

const finding = location.hash === "#find";
turns.display();
outbox.open(turns.listener);
outbox.drained().then(turns.lookAhead);
if (finding) workspace.querySelector("[data-command=find]").click();
