// The two lines on the histogram. The number inputs hold the cutoffs; all else follows them.

const chart = document.getElementById("histogram");
const form = document.getElementById("cutoffs");
const outlook = document.getElementById("outlook");
const crossed = document.getElementById("crossed");
const [low, high, start, end] = ["low", "high", "start", "end"].map((key) => +chart.dataset[key]);
const LINES = ["lower", "upper"];
const KEYS = { ArrowLeft: -0.1, ArrowDown: -0.1, ArrowRight: 0.1, ArrowUp: 0.1, PageDown: -1, PageUp: 1 };

const input = (line) => form.elements[line];
const value = (line) => input(line).valueAsNumber;
const isCrossed = () => value("lower") > value("upper");
const within = (weight) => Math.min(Math.max(weight, low), high);
const position = (line) => start + ((within(value(line)) - low) / (high - low)) * (end - start);

function draw() {
  for (const shape of chart.querySelectorAll("[data-follows]")) {
    const line = shape.dataset.follows;
    shape.setAttribute("transform", `translate(${position(line)})`);
    if (shape.role === "slider") shape.ariaValueNow = value(line);
  }
  const band = document.getElementById("review-band");
  band.setAttribute("x", position("lower"));
  band.setAttribute("width", Math.max(position("upper") - position("lower"), 0));

  const saved = LINES.every((line) => value(line) === +form.dataset[line]);
  for (const part of form.querySelectorAll("[data-unsaved]")) part.hidden = saved;
  form.querySelector("[data-saved]").hidden = !saved;
}

function preview(line) {
  input("lower").setCustomValidity(isCrossed() ? crossed.textContent : "");
  if (!LINES.every((each) => input(each).checkValidity())) return;
  crossed.hidden = true;
  draw();
  document.getElementById("at").value = line;
  document.getElementById("preview").dispatchEvent(new Event("moved"));
}

// A line that is moved into the other one pushes it along. A typed number never does.
function move(line, weight) {
  input(line).value = weight.toFixed(2);
  if (isCrossed()) input(line === "upper" ? "lower" : "upper").value = input(line).value;
  preview(line);
}

function weightAt({ clientX, clientY }) {
  const { x } = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM().inverse());
  return low + ((x - start) / (end - start)) * (high - low);
}

for (const line of LINES) {
  const handle = chart.querySelector(`.handle[data-follows=${line}]`);
  let offset = 0;
  handle.addEventListener("pointerdown", (event) => {
    offset = within(value(line)) - weightAt(event);
    handle.setPointerCapture(event.pointerId);
  });
  handle.addEventListener("pointermove", (event) => {
    if (handle.hasPointerCapture(event.pointerId)) move(line, within(weightAt(event) + offset));
  });
  handle.addEventListener("keydown", (event) => {
    const step = KEYS[event.key] / (event.shiftKey ? 10 : 1);
    const weight = { Home: low, End: high }[event.key] ?? value(line) + step;
    if (Number.isNaN(weight)) return;
    event.preventDefault();
    move(line, weight);
  });
  // Half-typed numbers are previewed, but are not yet errors.
  input(line).addEventListener("input", () => preview(line));
  input(line).addEventListener("change", () => (crossed.hidden = !isCrossed()));
}

outlook.addEventListener("htmx:afterSwap", () => {
  if (outlook.querySelector("[data-aimed]")) followCounts();
});

/** Put in the inputs the cutoffs whose counts are on screen. */
function followCounts() {
  for (const line of LINES) input(line).value = outlook.firstElementChild.dataset[line];
  input("lower").setCustomValidity("");
  crossed.hidden = true;
  draw();
}

/** Keep unsaved cutoffs in the address, so that Back, or a refused save, returns to them. */
function remember() {
  const { upper, lower } = outlook.firstElementChild.dataset;
  if (upper !== form.dataset.upper || lower !== form.dataset.lower || location.search) {
    history.replaceState(null, "", `?${new URLSearchParams({ upper, lower })}`);
  }
}

document.addEventListener("click", ({ target }) => target.closest("a") && remember());
form.addEventListener("submit", remember);
// Browsers differ in which typed values they put back when a page is shown again.
addEventListener("pageshow", ({ persisted }) => persisted && followCounts());
draw();
