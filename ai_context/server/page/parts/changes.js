// Makes a change, shows the section as it is afterwards, and offers to take the change back.

import { button } from "../base/actions.js";
import { NOT_FOUND, get, post } from "../base/api.js";
import { closeNotice, notice } from "../base/notice.js";
import { loadOverview } from "./overview.js";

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

// `answer` is the server's to a change. `afterUndo` is for one that has led to another address.
export function announce(answer, text, afterUndo = refresh) {
  const undo = async () => {
    closeNotice();
    await post("undo", { id: answer.undo });
    await afterUndo();
    notice("Undone.");
  };
  const said = answer.redacted ? `${text} What looked like a secret was left out.` : text;
  notice(said, answer.undo && button("Undo", undo, "quiet undo"));
}

// What an id has become since a card showed it: the live fact, if any, and a sentence.
export async function whatBecameOf(id, shown) {
  const { fact } = await get("facts/current", { id });
  if (!fact) return { fact, text: "This fact has been forgotten or replaced elsewhere." };
  if (!shown || fact.text === shown) return { fact, text: "This has been settled elsewhere." };
  return { fact, isReworded: true, text: `This fact was changed elsewhere. It now reads: “${fact.text}”` };
}

// For a button on a card. If the card is out of date, the section is shown as it is now.
export async function changeFact(path, body, text, shown) {
  async function refuse(became) {
    await refresh();
    throw new Error(became.text);
  }
  const now = shown && await whatBecameOf(body.id, shown);
  if (now?.isReworded) await refuse(now);
  const answer = await post(path, body).catch(async (error) => {
    if (error.status !== NOT_FOUND) throw error;
    await refuse(await whatBecameOf(body.id));
  });
  await refresh();
  announce(answer, text);
}
