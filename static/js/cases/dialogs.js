// Questions put to the clerk in a dialog, and passing remarks.

const remark = document.getElementById("hint");
const awaiting = new WeakMap();
let fading;

/** The dialog with this id, with each value written into its `data-<name>` element. */
export function fill(id, values, asHtml = false) {
  const dialog = document.getElementById(id);
  for (const [name, value] of Object.entries(values)) {
    dialog.querySelector(`[data-${name}]`)[asHtml ? "innerHTML" : "textContent"] = value;
  }
  return dialog;
}

/** Resolves to the value of the button that closed the dialog, or "" if it was dismissed. */
export function ask(dialog, focus) {
  dialog.returnValue = "";
  dialog.showModal();
  focus?.focus();
  return new Promise((resolve) => awaiting.set(dialog, resolve));
}

// A closed dialog keeps the focus and holds back its close event until the next frame, which
// may come after the clerk's next key. Its `open` attribute changes at once.
new MutationObserver((changes) => {
  for (const { target } of changes) {
    if (!target.matches("dialog:not([open])")) continue;
    if (target.contains(document.activeElement)) document.activeElement.blur();
    awaiting.get(target)?.(target.returnValue);
  }
}).observe(document.body, { subtree: true, attributeFilter: ["open"] });

export function hint(text) {
  remark.textContent = text;
  clearTimeout(fading);
  fading = setTimeout(() => (remark.textContent = ""), 4000);
}

document.addEventListener("keydown", (event) => {
  const choices = [...(event.target.closest("dialog[open] .choices")?.children ?? [])];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (choices.length && step) {
    event.preventDefault();
    choices.at((choices.indexOf(event.target) + step) % choices.length).focus();
  }
  if (event.key === "Enter" && !event.shiftKey && event.target.matches("#note textarea")) {
    event.preventDefault();
    event.target.closest("dialog").close("save");
  }
});
