// The form for a new fact. It starts from what the list is filtered by.

import { button, form, valuesOf } from "../base/actions.js";
import { post } from "../base/api.js";
import { el, put } from "../base/dom.js";
import { dropDraft, readDraft, saveDraft } from "../base/drafts.js";
import { announce, refresh } from "./changes.js";
import { filingFields, formKeys, requestOf, wordingField } from "./fields.js";

const key = "new fact";

// A draft follows its project or its entity to a new name, or saving it would revive the old one.
export function renameInDraft(field, old, name) {
  const draft = readDraft(key);
  if (draft?.[field] === old) saveDraft(key, { ...draft, [field]: name });
}

export function adder(preset) {
  const panel = el("div");
  const opener = button("Add a fact", open, "");

  function open() {
    draw(readDraft(key) ?? preset());
    panel.querySelector("textarea").focus();
  }

  function close() {
    dropDraft(key);
    put(panel);
    opener.focus();
  }

  async function add(values) {
    const fact = await post("facts/add", requestOf(values));
    close();
    await refresh();
    announce(fact, fact.project ? `Remembered in ${fact.project}.` : "Remembered for every project.");
  }

  function draw(values) {
    const oninput = (event) => saveDraft(key, valuesOf(event.currentTarget));
    put(panel, form({ class: "panel stack", oninput, onkeydown: formKeys(close) }, add,
      wordingField(values, "Fact"),
      filingFields(values),
      el("div", { class: "row" }, el("button", {}, "Remember"), button("Cancel", close))));
  }

  if (readDraft(key)) draw(readDraft(key));
  return { opener, panel };
}
