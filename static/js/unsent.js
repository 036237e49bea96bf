// Saves that the server has not acknowledged. They are kept in the browser, so that they outlast
// the tab, and every page says so. They hold names and notes, so each account's are filed apart
// and encrypted with a key that only its own pages are given. Browsers offer no encryption to a
// site on plain HTTP, other than localhost; there they are only filed apart.

const notice = document.getElementById("unsent");
const prefix = `unsent ${notice.dataset.owner} `;
const bytesOf = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));
const hexOf = (bytes) => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");
const key = crypto.subtle?.importKey("raw", bytesOf(notice.dataset.secret), "AES-GCM", false, ["encrypt", "decrypt"]);
const nameOf = (save) => prefix + save.body.token;
const wanted = new Set();

async function encrypt(save) {
  if (!key) return save;
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const plain = new TextEncoder().encode(JSON.stringify(save));
  return { iv: hexOf(iv), cipher: hexOf(await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await key, plain)) };
}

async function decrypt(stored) {
  if (!key) return stored;
  const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv: bytesOf(stored.iv) }, await key, bytesOf(stored.cipher));
  return JSON.parse(new TextDecoder().decode(plain));
}

/** A save has a `body.token`, the time it was `made`, `what` it is, and the page to `resume` at. */
export async function keep(save) {
  wanted.add(nameOf(save));
  const stored = JSON.stringify(await encrypt(save));
  // The server may have answered while it was being encrypted.
  if (wanted.has(nameOf(save))) localStorage.setItem(nameOf(save), stored);
}

export function forget(save) {
  wanted.delete(nameOf(save));
  localStorage.removeItem(nameOf(save));
}

async function stored() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix));
  const read = await Promise.allSettled(names.map(async (name) => decrypt(JSON.parse(localStorage.getItem(name)))));
  return read.flatMap(({ value }) => value ?? []).sort((one, other) => one.made - other.made);
}

/** The saves that no outbox of this page is sending. */
let idle = [];

function list(saves) {
  idle = saves;
  notice.hidden = !idle.length;
  notice.querySelector("[data-what]").textContent = idle.map((save) => save.what).join("; ");
}

/** Hand over the saves that a case screen should send as it opens. */
export function takeOver(resume) {
  const own = idle.filter((save) => save.resume === resume && !save.aside);
  list(idle.filter((save) => !own.includes(save)));
  return own;
}

/** Keep saves, and send them only when the clerk asks. */
export function setAside(saves) {
  const aside = saves.map((save) => ({ ...save, aside: true }));
  list([...idle, ...aside]);
  return Promise.all(aside.map(keep));
}

notice.querySelector("[data-send]").addEventListener("click", async () => {
  await Promise.all(idle.map((save) => keep({ ...save, aside: false })));
  location.assign(idle[0].resume);
});

notice.querySelector("[data-discard]").addEventListener("click", ({ target }) => {
  if (!confirm(target.dataset.discard)) return;
  idle.forEach(forget);
  list([]);
});

// Another tab may be sending them.
addEventListener("storage", () => list(idle.filter((save) => nameOf(save) in localStorage)));

list(await stored());
