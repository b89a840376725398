// Makes a change, shows the section as it is afterwards, and offers to take the change back.

import { button } from "../base/actions.js";
import { CONFLICT, NOT_FOUND, get, post } from "../base/api.js";
import { askInDialog, closeDialog } from "../base/dialog.js";
import { el } from "../base/dom.js";
import { closeNotice, notice } from "../base/notice.js";
import { plural, sentence } from "../base/words.js";
import { loadOverview, overview } from "./overview.js";

const FACTS_SHOWN = 5;

let refreshSection = null;

export function onRefresh(refresher) {
  refreshSection = refresher;
}

// A quiet refresh is one that nobody asked for: it shows neither that it works nor that it failed.
export async function refresh({ quietly = false } = {}) {
  if (!refreshSection) return;
  await loadOverview().catch(() => {}); // the section says so, if the server has gone
  await refreshSection?.({ quietly });
}

async function undo(id, afterwards) {
  closeNotice();
  await post("undo", { id });
  closeDialog();
  await afterwards();
  notice("Undone.");
}

// `answer` is the server's to a change. `afterUndo` is for one that has led to another address.
export function announce(answer, text, afterUndo = refresh) {
  const said = [
    text,
    answer.wouldStop,
    answer.redacted && "What looked like a secret was left out.",
    ...answer.notices.filter((one) => !overview.notices.includes(one)).map(sentence),
  ];
  notice(said.filter(Boolean).join(" "),
    answer.undo && button("Undo", () => undo(answer.undo, afterUndo), "quiet undo"));
}

// For the last change, wherever and whenever it was made.
export async function askToUndo() {
  const { id, what, count, facts } = await get("undo", { limit: FACTS_SHOWN });
  askInDialog(`Undo “${what}”?`, el("button", {}, "Undo it"), () => undo(id, refresh),
    el("p", {}, `That was the last change, and it touched ${plural(count, "fact")}.`),
    el("ul", { class: "quoted" }, facts.map((text) => el("li", {}, text)), count > facts.length && el("li", {}, "…")));
}

// Sent with a change, so that the server refuses it unless the facts are still as they are shown.
export const versionsOf = (...facts) =>
  Object.fromEntries(facts.filter(Boolean).map(({ id, version }) => [id, version ?? ""]));

export const mayBeOutOfDate = (error) => [NOT_FOUND, CONFLICT].includes(error.status);

// What has become of a fact since it was shown: the live one, if any, and a sentence if it differs.
export async function whatBecameOf(shown) {
  if (shown.isRule) return { text: "This rule has been changed in its file, or forgotten elsewhere." };
  const { fact } = await get("facts/current", { id: shown.id });
  if (!fact) return { text: "This fact has been forgotten or replaced elsewhere." };
  if (fact.version === shown.version) return { fact };
  const reads = fact.text === shown.text ? "" : ` It now reads: “${fact.text}”`;
  return { fact, text: `This fact was changed elsewhere.${reads}` };
}

// For a button on a card. If the card is out of date, the section is shown as it is now.
export async function changeFact(path, body, text, shown) {
  const versions = versionsOf(shown, shown.older);
  const answer = await post(path, { ...body, versions }).catch(async (error) => {
    if (!mayBeOutOfDate(error)) throw error;
    await refresh();
    if (shown.kind) throw new Error("This has been settled or changed elsewhere, so nothing was done.");
    throw new Error((await whatBecameOf(shown)).text ?? error.message);
  });
  await refresh();
  announce(answer, text);
}
