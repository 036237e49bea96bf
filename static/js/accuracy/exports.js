// Offers only the formats and options that suit the chosen table.

const form = document.getElementById("export");

function update() {
  const { formats, ofRecords } = form.querySelector("[name=kind]:checked")?.dataset ?? {};
  if (!formats) return;
  const offered = formats.split(" ");
  const { format, original } = form.elements;
  for (const choice of format) choice.disabled = !offered.includes(choice.value);
  if (!offered.includes(format.value)) format.value = offered[0];
  original.disabled = ofRecords === undefined;
  for (const hint of form.querySelectorAll("[data-format]")) {
    hint.hidden = !hint.dataset.format.split(" ").includes(format.value);
  }
}

form.addEventListener("change", update);
update();
