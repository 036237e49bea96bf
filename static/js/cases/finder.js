// The search dialog, in which a clerk chooses someone to set beside the person in focus.

import { ask } from "./dialogs.js";
import { address, read } from "./server.js";

const dialog = document.getElementById("finder");
const input = dialog.querySelector("input");
const results = dialog.querySelector("[data-results]");
const nobody = dialog.querySelector("[data-nobody]");
let source, loading, typing, choice;

const options = () => [...results.querySelectorAll("[data-found]"), ...(nobody ? [nobody] : [])];
const selected = () => dialog.querySelector(".selected");

/** Resolves to `{record, name, atOnce}`, to `{nobody: true}` in an audit, or to nothing. */
export async function find({ url, title, purpose, startAtNobody }) {
  [source, choice, input.value] = [url, undefined, ""];
  dialog.querySelector("h2").textContent = title;
  for (const line of dialog.querySelectorAll("[data-for]")) line.hidden = line.dataset.for !== purpose;
  results.replaceChildren();
  select(null);
  loading = load(startAtNobody);
  await ask(dialog, input);
  return choice;
}

async function load(startAtNobody) {
  const url = address(source, { q: input.value });
  const current = () => url === address(source, { q: input.value });
  try {
    const html = await read(url);
    if (!current()) return;
    results.innerHTML = html;
    // "Nobody" is never chosen for a clerk who has only mistyped a name.
    select(startAtNobody ? nobody : results.querySelector("[data-found]"));
  } catch (error) {
    results.textContent = error.message;
    select(null);
  }
}

function select(option) {
  selected()?.classList.remove("selected");
  option?.classList.add("selected");
  option?.scrollIntoView({ block: "nearest" });
}

function choose(option, atOnce) {
  if (!option) return;
  choice = { record: +option.dataset.found, name: option.dataset.name, atOnce, nobody: option === nobody };
  dialog.close();
}

input.addEventListener("input", () => {
  clearTimeout(typing);
  select(null);
  typing = setTimeout(loadTyped, 100);
});

function loadTyped() {
  clearTimeout(typing);
  typing = null;
  loading = load();
}

/** Enter, pressed before the results have come, waits for them. It never links to someone unseen. */
async function chooseFirst() {
  const typed = input.value;
  if (typing) loadTyped();
  await loading;
  if (dialog.open && input.value === typed) choose(selected(), false);
}

dialog.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") dialog.close();
  if (!step && (event.key !== "Enter" || event.target.matches("button"))) return;
  event.preventDefault();
  if (!step) return selected() || !input.value ? choose(selected(), event.shiftKey) : chooseFirst();
  if (typing) loadTyped();
  await loading;
  const all = options();
  select(all.at((all.indexOf(selected()) + step) % all.length));
});

dialog.addEventListener("click", ({ target }) => {
  choose(target.closest("[data-found], [data-nobody]"), target.matches("[data-at-once]"));
});
