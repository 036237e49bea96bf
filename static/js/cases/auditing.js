// What each key and button does in an audit case, which has one question and one answer.

import * as table from "./table.js";
import { hint } from "./dialogs.js";
import { find } from "./finder.js";
import * as outbox from "./outbox.js";
import { address } from "./server.js";
import * as turns from "./turns.js";
import { gettext } from "./words.js";

const answered = [];
const asksAbout = () => table.rows().flatMap((row) => table.people(row)).find(isSampled).dataset;
const isSampled = (person) => person.dataset.record === table.screen().dataset.person;

function answer(verdict, census = null) {
  const { url } = table.screen().dataset;
  const { name } = asksAbout();
  const what = {
    match: gettext("“match” for %(name)s", { name }),
    nobody: gettext("“nobody” for %(name)s", { name }),
    unsure: gettext("“unsure” for %(name)s", { name }),
  }[verdict];
  outbox.send({ url: address(url, {}, "save/"), body: { verdict, census }, what, screen: url });
  answered.push(url);
  return turns.advance(false);
}

async function search(startAtNobody) {
  const { record, name } = asksAbout();
  const { url } = table.screen().dataset;
  const source = address(url, { for: record, side: "census" }, "find/");
  const title = table.screen().closest("[data-one-file]") ? gettext("Find another record of %(name)s", { name }) : gettext("Find %(name)s in the census", { name });
  const found = await find({ url: source, title, purpose: "link", startAtNobody });
  if (found?.nobody) return answer("nobody");
  if (found?.atOnce) return answer("match", found.record);
  if (found) return turns.visit(address(url, { show: found.record }));
}

export const possible = {
  match: () => table.people().length === 2 && isSampled(table.people()[0]),
  undo: null,
};

export const commands = {
  match: () => answer("match", +table.people()[1].dataset.record),
  unsure: () => answer("unsure"),
  nobody: () => search(true),
  find: () => search(false),
  undo: () => (answered.length ? turns.visit(answered.pop()) : hint(gettext("There is no earlier case to go back to."))),
};
