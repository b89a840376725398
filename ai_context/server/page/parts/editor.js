// Puts a form in a card's place. What is typed there is a draft until it is saved or given up.

import { button, form, valuesOf } from "../base/actions.js";
import { NOT_FOUND } from "../base/api.js";
import { el, put } from "../base/dom.js";
import { draftsStartingWith, dropDraft, readDraft, saveDraft } from "../base/drafts.js";
import { focus } from "../base/focus.js";
import { announce, refresh, whatBecameOf } from "./changes.js";
import { fieldValues, formKeys, requestOf } from "./fields.js";

const prefixOf = (list) => `${list}\n`;

// Adds, at the top, the items that are being edited in a list and that it no longer holds.
export function withDrafts(list, items, keyOf) {
  const keys = new Set(items.map(keyOf));
  const drafted = draftsStartingWith(prefixOf(list)).map((draft) => draft.item);
  return [...drafted.filter((item) => !keys.has(keyOf(item))), ...items];
}

// Returns the function that opens the editor, which is open already if there is a draft.
// `save` is given an id and the values that were changed, and returns the server's answer.
export function editable(card, { list, item, fields, save }) {
  const key = prefixOf(list) + card.dataset.key;
  const original = fieldValues(item);
  const closed = [...card.childNodes];
  let shown = item.text;

  const changedOf = (values) =>
    Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== original[name]));

  function close() {
    dropDraft(key);
    put(card, closed);
    focus(card.querySelector(".edit") ?? card);
  }

  function cancel() {
    close();
    refresh({ quietly: true }); // the card may have been here only for its draft
  }

  async function explain(error) {
    if (error.status !== NOT_FOUND) throw error;
    const { fact, text } = await whatBecameOf(item.id);
    throw new Error(fact ? text : `${text} Bring it back from the Archive to save your draft.`);
  }

  async function submit(values) {
    const changed = changedOf(values);
    if (!Object.keys(changed).length) return cancel();
    const now = await whatBecameOf(item.id, shown);
    if (now.isReworded) {
      shown = now.fact.text;
      throw new Error(`${now.text} Save again to put your draft in its place.`);
    }
    const answer = await save(item.id, requestOf(changed)).catch(explain);
    close();
    await refresh();
    return announce(answer, "Saved.");
  }

  function draw(changed) {
    const oninput = (event) => saveDraft(key, { item, changed: changedOf(valuesOf(event.currentTarget)) });
    saveDraft(key, { item, changed });
    put(card, form({ class: "stack", oninput, onkeydown: formKeys(cancel) }, submit,
      fields({ ...original, ...changed }),
      el("div", { class: "row" }, el("button", {}, "Save"), button("Cancel", cancel))));
  }

  const draft = readDraft(key);
  if (draft) draw(draft.changed);
  return () => {
    draw({});
    card.querySelector("textarea").focus();
  };
}
