// Behaviour that any page can ask for with a data attribute.

const root = document.documentElement;

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
}

function copy(button) {
  const input = document.getElementById(button.dataset.copy);
  input.select();
  navigator.clipboard?.writeText(input.value).then(() => (button.textContent = button.dataset.copied ?? "Copied"));
}

document.addEventListener("click", (event) => {
  closeMenus(event.target);
  const button = event.target.closest("button");
  if (!button) return;
  // A double-click would send the form twice.
  if (event.detail > 1 && button.form) event.preventDefault();
  if ("open" in button.dataset) document.getElementById(button.dataset.open)?.showModal();
  if ("close" in button.dataset) button.closest("dialog").close();
  if ("print" in button.dataset) print();
  if ("switchTheme" in button.dataset) switchTheme();
  if ("copy" in button.dataset) copy(button);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape") closeMenus(null);
});

document.addEventListener("change", ({ target }) => {
  target.closest("form[data-autosubmit]")?.requestSubmit();
});

// After Back, a form that sends itself must show the page's own choice, and not the next page's.
window.addEventListener("pageshow", ({ persisted }) => {
  if (persisted) for (const form of document.querySelectorAll("form[data-autosubmit]")) form.reset();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// htmx ignores a failed request; without this the page would seem to have done what was asked.
const trouble = document.getElementById("trouble");
document.addEventListener("htmx:afterRequest", ({ detail: { xhr: { status } } }) => {
  // By status, as htmx does not call an answer that reloads the page successful.
  if (status) showTrouble(status < 400 ? null : status === 401 ? "signed-out" : "refused");
});
document.addEventListener("htmx:sendError", () => showTrouble("offline"));

function showTrouble(reason) {
  trouble.hidden = !reason;
  for (const line of trouble.children) line.hidden = line.dataset.reason !== reason;
}

// A page reloads when its work ends, which would cancel a link or form that is on its way.
// The reload is only put off to a later poll, since after a download the page is still here.
const LEAVING_MS = 5000;
let leavingSince = -Infinity;
window.addEventListener("beforeunload", () => (leavingSince = performance.now()));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const leaving = performance.now() - leavingSince < LEAVING_MS;
  if (leaving && event.detail.xhr.getResponseHeader("HX-Refresh")) event.preventDefault();
});

document.querySelector("[data-error-summary]")?.focus();
