// Sends a chosen file in pieces, trying each again if the connection drops, then finishes its form.

const PIECE = 8 * 1024 * 1024;
const WAITS = [500, 1000, 2000, 4000];
const INTERRUPTED = "The upload was interrupted, and nothing was changed. Check the connection, then choose the file again.";
const REFUSALS = {
  401: "You have been signed out, and nothing was changed. Sign in again, then choose the file again.",
  413: "A proxy in front of the server refuses requests of 8 MB. Ask whoever runs it to allow them.",
};

const megabytes = (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 });
const sending = () => document.querySelector(".sending");

async function post(url, request, waits) {
  const response = await fetch(url, { method: "POST", ...request }).catch(() => null);
  request.signal.throwIfAborted();
  if (response?.ok) return response;
  if (response?.status === 422) throw new Error(await response.text());
  const refusal = REFUSALS[response?.status];
  if (refusal || !waits.length) throw new Error(refusal ?? INTERRUPTED);
  await new Promise((resume) => setTimeout(resume, waits[0]));
  return post(url, request, waits.slice(1));
}

async function send(form, file, signal, show) {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  const token = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  const sendPiece = (offset, length) => {
    show(offset);
    const url = `${form.dataset.pieces}?${new URLSearchParams({ token, size: file.size, offset })}`;
    const body = file.slice(offset, offset + length, "application/octet-stream");
    return post(url, { body, headers, signal }, WAITS);
  };
  // An empty piece asks whether the file will fit: a full disk could not even buffer a real one.
  await sendPiece(0, 0);
  for (let offset = 0; offset < file.size; offset += PIECE) await sendPiece(offset, PIECE);
  show(file.size);
  const fields = { token, size: file.size, name: file.name, mode: form.elements.mode.value };
  return post(form.action, { body: new URLSearchParams(fields), headers, signal }, []);
}

async function upload(form, file) {
  const card = form.closest("[data-uploads]");
  const part = (name) => card.querySelector(`[data-${name}]`);
  const stop = new AbortController();
  const setSending = (on) => {
    card.classList.toggle("sending", on);
    part("sending").hidden = !on;
  };
  part("stop").onclick = () => stop.abort();
  part("name").textContent = file.name;
  part("refusal").hidden = true;
  setSending(true);
  try {
    const { url } = await send(form, file, stop.signal, (sent) => {
      part("sending").querySelector("progress").value = sent / (file.size || 1);
      part("sent").textContent = `${megabytes(sent)} of ${megabytes(file.size)} MB`;
    });
    setSending(false);
    if (card.dataset.refresh) await htmx.ajax("GET", card.dataset.refresh, { source: card });
    else location.assign(url);
  } catch (error) {
    part("refusal").hidden = stop.signal.aborted;
    part("refusal").firstElementChild.textContent = error.message;
  }
  setSending(false);
  form.reset();
}

function uploadChosen(input) {
  if (input.form?.dataset.pieces && input.files[0]) upload(input.form, input.files[0]);
}

document.addEventListener("change", ({ target }) => uploadChosen(target));
// Some browsers draw the page before this script has run, and a file may be chosen by then.
document.querySelectorAll("[type=file]").forEach(uploadChosen);

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // Or the browser would leave the page to open the file.
    const zone = event.target.closest?.("[data-drop]");
    zone?.classList.toggle("over", type === "dragover");
    const [file] = event.dataTransfer.files;
    if (zone && file && type === "drop") upload(zone.querySelector("form"), file);
  });
}

addEventListener("beforeunload", (event) => {
  if (sending()) event.preventDefault();
});
