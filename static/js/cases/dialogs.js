// Questions put to the clerk in a dialog, and passing remarks.

const remark = document.getElementById("hint");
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
  return new Promise((resolve) => {
    // A dialog's close event comes late, and may be that of its previous showing.
    dialog.onclose = () => dialog.open || resolve(dialog.returnValue);
  });
}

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
