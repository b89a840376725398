// A list of live facts, in which each can be changed, and several can be chosen.

import { button } from "../base/actions.js";
import { get, post } from "../base/api.js";
import { dotted, plural } from "../base/words.js";
import { card, details, wording } from "./card.js";
import { changeFact } from "./changes.js";
import { choice } from "./choice.js";
import { editable, withDrafts } from "./editor.js";
import { allFields } from "./fields.js";
import { listing } from "./listing.js";

const DRAFTS = "facts"; // one draft for a fact, in whichever list it stands

function factCard(fact, chooser, inFull) {
  const change = (path, done) => () => changeFact(path, { id: fact.id, ids: [fact.id] }, done, fact);
  const node = card(fact.id,
    [wording(fact.text), details(fact, { inFull })],
    [
      fact.unconfirmed && button("Keep", change("chosen/keep", "Kept: models are given it from now on.")),
      fact.pinned
        ? button("Unpin", change("chosen/unpin", "Unpinned."))
        : button("Pin", change("chosen/pin", "Pinned: it comes first in every brief.")),
      button("Edit", () => edit(), "quiet edit"),
      button("Forget", change("facts/forget", "Moved to the archive.")),
    ],
    chooser(fact));
  const edit = editable(node, { list: DRAFTS, item: fact, fields: allFields, save: (body) => post("facts/edit", body) });
  return node;
}

function summary({ facts, more, total, vectors }) {
  if (!facts) return ""; // they could not be loaded
  if (total !== undefined) return plural(total, "fact");
  const matches = plural(facts.length, "match", "matches");
  return dotted(more ? `The best ${matches}` : matches, vectors && "by words and meaning");
}

// `fixed` are filters without a control.
export function factList({ query, controls, fixed = {}, nothing, inFull, onShown }) {
  const chosen = choice(["Pin", "Unpin", "Move", "Share", "Forget"],
    async () => (await get("facts/ids", { ...facts.values(), ...fixed })).ids);
  const facts = listing({
    query,
    controls,
    nothing,
    async load(values) {
      const answer = await get("facts", { ...values, ...fixed });
      return { ...answer, items: await withDrafts(DRAFTS, answer.facts, (fact) => fact.id, { ...values, ...fixed }) };
    },
    card: (fact) => factCard(fact, chosen.chooser, inFull),
    onShown(answer) {
      onShown?.();
      return chosen.onShown(answer.facts ?? [], answer, summary(answer));
    },
  });
  chosen.attachTo(facts);
  return facts;
}
