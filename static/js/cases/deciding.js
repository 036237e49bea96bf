// What each key and button does in a case.

import * as table from "./table.js";
import { ask, fill, hint } from "./dialogs.js";
import { find } from "./finder.js";
import * as outbox from "./outbox.js";
import { address } from "./server.js";
import * as turns from "./turns.js";
import { gettext, ngettext } from "./words.js";

const WORDING = { match: gettext("Match"), nonmatch: gettext("Non-match"), unsure: gettext("Unsure") };
const ids = (row) => row.dataset.row.split(",").map(Number);
const oneFile = "oneFile" in document.getElementById("workspace").dataset;
const samePerson = () => (table.person().dataset.samePerson ?? "").split(",").filter(Boolean).map(Number);
const isPair = (row) => table.people(row).length === 2;

function names(row) {
  const [first, second] = table.people(row).map((person) => person.dataset.name);
  return { first, second };
}

/** An answer to one pair, and to several, as the list of what is not saved would name it. */
const ONE_PAIR = {
  match: (pair) => gettext("match for %(first)s and %(second)s", pair),
  nonmatch: (pair) => gettext("non-match for %(first)s and %(second)s", pair),
  unsure: (pair) => gettext("unsure for %(first)s and %(second)s", pair),
};
const PAIRS = {
  match: (count) => ngettext("match for %(count)s pair", "match for %(count)s pairs", count),
  nonmatch: (count) => ngettext("non-match for %(count)s pair", "non-match for %(count)s pairs", count),
};

/** `answered` says that the focus may go on to the next question. Otherwise it stays. */
function save(what, answers, { finish = false, answered = false } = {}) {
  const { url, stamp } = table.screen().dataset;
  const [body, place] = [{ answers, stamp: JSON.parse(stamp), finish }, table.place()];
  outbox.send({ url: address(url, { keep: place.record }, "save/"), body, what, screen: url, place, answered });
}

function answersFor(row, label) {
  const [left, right] = ids(row);
  if (!row.dataset.flagged) return [{ kind: "pair", label, record: left, other: right }];
  if (label === "match") return [{ kind: "outcome", label: "duplicate", record: right, other: left }];
  const seen = { kind: "seen", label: "distinct", record: +row.dataset.flagged };
  return row.matches(".match") ? [seen, { kind: "outcome", label: "withdrawn", record: right }] : [seen];
}

function decide(rows, label) {
  if (!rows.length) return hint(gettext("No question is in sight. Press Enter to go to the next one."));
  if (rows.every((row) => row.matches(`.${label}:not(.open)`))) return hint(gettext("That is already the answer."));
  const what = rows.length > 1 ? PAIRS[label](rows.length) : ONE_PAIR[label](names(rows[0]));
  const answers = rows.flatMap((row) => answersFor(row, label));
  const settles = table.screen().dataset.reason === "wider" && label === "nonmatch" && rows[0].matches(".open");
  save(what, answers, { finish: settles, answered: true });
  table.mark(rows, label, WORDING[label]);
  if (settles) return turns.advance(false);
}

function search(purpose, title, side) {
  const { record } = table.person().dataset;
  const free = table.rows(":not(.link, .match)").flatMap((row) => table.people(row));
  const near = new Set(free.filter((person) => !("tagged" in person.dataset)).map((person) => person.dataset.record));
  const parameters = { for: record, side, near: near.size < 20 ? [...near].join() : null };
  return find({ url: address(table.screen().dataset.url.split("?")[0], parameters, "find/"), title, purpose });
}

async function showPair(pair) {
  const place = { ...table.place(), key: pair };
  if (table.keyed(pair)) return table.focusOn(place);
  await outbox.drained();
  return turns.visit(address(table.screen().dataset.url, { show: pair }), place);
}

async function correctMover(record, name, side) {
  if (side !== "survey") return hint(gettext("Only a survey person has a mover status."));
  const chosen = await ask(fill("mover", { name }));
  const answer = chosen === "withdrawn" ? { label: chosen } : { label: "text", text: chosen };
  if (chosen) save(gettext("mover status of %(name)s", { name }), [{ kind: "mover_status", record, ...answer }]);
}

export const possible = {
  match: () => isPair(table.row()),
  nonmatch: () => isPair(table.row()),
  unsure: () => isPair(table.row()) && !table.row().dataset.flagged,
  split: () => samePerson().length,
  stand: () => samePerson().length,
  acceptAll: () => table.rows(".open[data-sweep]").length,
  rejectAll: () => table.questions().length,
  undo: null,
  next: null,
};

export const commands = {
  match: () => decide([table.row()], "match"),
  nonmatch: () => decide([table.row()], "nonmatch"),
  unsure: () => decide([table.row()], "unsure"),
  undo: turns.undo,
  skip: () => turns.advance(true),
  show: ({ pair }) => showPair(pair),

  acceptAll: () => decide(table.inSight(".open[data-sweep]"), "match"),

  rejectAll() {
    const pairs = table.inSight(".open:not([data-flagged])");
    return decide(pairs.length ? pairs : table.inSight(".open"), "nonmatch");
  },

  split() {
    const { record, name } = table.person().dataset;
    save(gettext("splitting off %(name)s", { name }), samePerson().map((other) => ({ kind: "pair", label: "nonmatch", record: +record, other })));
  },

  stand() {
    const { record, name } = table.person().dataset;
    save(gettext("the record that stands for %(name)s", { name }), [{ kind: "standing", label: "stands", record: +record }]);
  },

  async everyone() {
    await outbox.drained();
    await turns.visit(address(table.screen().dataset.url, { everyone: 1 }), table.place());
  },

  async next() {
    // An answer on its way may bring up another candidate, which the clerk has to see.
    if (!(await outbox.drained())) return;
    if (!table.row()) return turns.leaveList();
    const [open] = table.questions();
    if (open) {
      table.focus(open);
      return hint(gettext("This question is still open. Answer it, or press S to skip the case."));
    }
    const readOnly = "readOnly" in table.screen().dataset;
    if (!readOnly) save(gettext("finishing the case"), [], { finish: true });
    await turns.advance(readOnly || ["decided", "adjudication"].includes(turns.list));
  },

  async find() {
    const { record, name, side } = table.person().dataset;
    const other = side === "survey" ? "census" : "survey";
    const titles = { census: gettext("Find %(name)s in the census", { name }), survey: gettext("Find %(name)s in the survey", { name }) };
    const found = await search("link", oneFile ? gettext("Find another record of %(name)s", { name }) : titles[other], other);
    if (!found) return;
    const [survey, census] = side === "survey" ? [+record, found.record] : [found.record, +record];
    if (!found.atOnce) return showPair(`${survey},${census}`);
    save(ONE_PAIR.match({ first: name, second: found.name }), [{ kind: "pair", label: "match", record: survey, other: census }], { answered: true });
  },

  async outcome() {
    const { record, name, side } = table.person().dataset;
    const [label, ...text] = (await ask(fill("outcome", { name }))).split(":");
    if (label === "mover") return correctMover(+record, name, side);
    const answer = { kind: "outcome", label, record: +record, text: text.join(":") };
    if (label === "distinct") {
      return save(gettext("outcome for %(name)s", { name }), [{ ...answer, label: "withdrawn" }, { ...answer, kind: "seen" }]);
    }
    if (label === "duplicate") {
      const titles = {
        census: gettext("%(name)s is a duplicate of which census record?", { name }),
        survey: gettext("%(name)s is a duplicate of which survey record?", { name }),
      };
      const primary = await search("duplicate", titles[side], side);
      if (!primary) return;
      answer.other = primary.record;
    }
    if (label) save(gettext("outcome for %(name)s", { name }), [answer]);
  },

  async note() {
    const { record, name, note } = table.person().dataset;
    const dialog = fill("note", { name });
    const field = Object.assign(dialog.querySelector("textarea"), { value: note });
    if (!(await ask(dialog, field))) return;
    const text = field.value.trim();
    save(gettext("note on %(name)s, “%(text)s”", { name, text }), [{ kind: "note", label: text ? "text" : "withdrawn", record: +record, text }]);
  },

  async code({ part, code }) {
    const row = table.row();
    const dialog = document.getElementById(`${part}-code`);
    const text = await ask(dialog, dialog.querySelector(`[value="${code}"]`));
    const [record, other] = ids(row);
    if (text) save(gettext("name code for %(first)s and %(second)s", names(row)), [{ kind: `${part}_name_code`, label: "text", record, other, text }]);
  },
};
