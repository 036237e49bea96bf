// Keeps what the two files' cards share, the next step and the warning, in step with both.

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.matches("[data-uploads]")) htmx.trigger("#catch-up", "behind");
});

// A button that is replaced by its twin while it is being pressed loses the click.
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  const { target, fragment } = detail;
  detail.shouldSwap = fragment.getElementById(target.id).dataset.shows !== target.dataset.shows;
});
