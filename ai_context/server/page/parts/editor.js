// Puts a form in a card's place. What is typed there is a draft until it is saved or given up.

import { button, form, valuesOf } from "../base/actions.js";
import { GLOBAL } from "../base/address.js";
import { get } from "../base/api.js";
import { el, put } from "../base/dom.js";
import { draftsStartingWith, dropDraft, readDraft, saveDraft } from "../base/drafts.js";
import { focus } from "../base/focus.js";
import { announce, mayBeOutOfDate, refresh, versionsOf, whatBecameOf } from "./changes.js";
import { LABELS, fieldValues, formKeys, requestOf } from "./fields.js";

const prefixOf = (list) => `${list}\n`;

// Adds, at the top, the items that are being edited and that a list no longer holds, unless they
// are of another project or entity than it shows.
export async function withDrafts(list, items, keyOf, { project, entity } = {}) {
  const keys = new Set(items.map(keyOf));
  const missing = draftsStartingWith(prefixOf(list)).filter(({ item }) => !keys.has(keyOf(item)));
  const drafted = await Promise.all(missing.map(async ({ item }) =>
    ({ ...item, ...(await get("facts/current", { id: item.id })).fact })));
  const belongs = (item) =>
    (!project || project === (item.project ?? GLOBAL)) && (!entity || entity === item.entity);
  return [...drafted.filter(belongs), ...items];
}

const differences = (values, from) =>
  Object.fromEntries(Object.entries(values).filter(([name, value]) => value !== from[name]));

// Returns the function that opens the editor, which is open already if there is a draft.
// `save` is given the values that were changed, and returns the server's answer.
export function editable(card, { list, item, fields, save }) {
  const key = prefixOf(list) + card.dataset.key;
  const closed = [...card.childNodes];
  const draft = readDraft(key);
  let base = draft?.item ?? item; // the fact as its editor has seen it, whatever the list has loaded since

  const changedOf = (values) => differences(values, fieldValues(base));

  function close() {
    dropDraft(key);
    base = item;
    put(card, closed);
    focus(card.querySelector(".edit") ?? card);
  }

  function cancel() {
    close();
    refresh({ quietly: true }); // the card may have been here only for its draft
  }

  // Puts the draft on top of the fact as it is now, and says what was changed elsewhere.
  async function catchUp(changed, error) {
    const { fact, text } = await whatBecameOf(base);
    if (!text) throw error;
    if (!fact) throw new Error(base.isRule ? text : `${text} Bring it back from the Archive to save your draft.`);
    const theirs = Object.entries(changedOf(fieldValues(fact)))
      .map(([name, value]) => `${LABELS[name]} is now ${value ? `“${value}”` : "empty"}.`);
    base = { ...base, ...fact };
    draw(changed);
    put(card.querySelector(".problem"),
      ["This fact was changed elsewhere, so nothing was saved.", ...theirs, "Check your draft, and save again."].join(" "));
    card.querySelector("textarea").focus();
  }

  async function submit(values) {
    const changed = changedOf(values);
    if (!Object.keys(changed).length) return cancel();
    const answer = await save({ id: base.id, versions: versionsOf(base), ...requestOf(changed) })
      .catch((error) => (mayBeOutOfDate(error) ? catchUp(changed, error) : Promise.reject(error)));
    if (!answer) return;
    close();
    await refresh();
    announce(answer, "Saved.");
  }

  function draw(changed) {
    const keep = (typed) => saveDraft(key, { item: base, changed: typed });
    const oninput = (event) => keep(changedOf(valuesOf(event.currentTarget)));
    keep(changed);
    put(card, form({ class: "stack", oninput, onkeydown: formKeys(cancel) }, submit,
      fields({ ...fieldValues(base), ...changed }),
      el("div", { class: "row" }, el("button", {}, "Save"), button("Cancel", cancel))));
  }

  if (draft) draw(draft.changed);
  return () => {
    draw({});
    card.querySelector("textarea").focus();
  };
}
