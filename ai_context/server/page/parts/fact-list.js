// A list of live facts, in which each can be changed, and several can be chosen.

import { button } from "../base/actions.js";
import { get, post } from "../base/api.js";
import { dotted, plural } from "../base/words.js";
import { card, details, isRule, wording } from "./card.js";
import { changeFact } from "./changes.js";
import { choice } from "./choice.js";
import { editable, withDrafts } from "./editor.js";
import { allFields } from "./fields.js";
import { listing } from "./listing.js";

const save = (id, changed) => post("facts/edit", { id, ...changed });

function factCard(fact, list, chooser, inFull) {
  const change = (action, done) => () => changeFact(`facts/${action}`, { id: fact.id }, done, fact.text);
  const node = card(fact.id,
    [wording(fact.text), details(fact, { inFull })],
    [
      fact.pinned
        ? button("Unpin", change("unpin", "Unpinned."))
        : button("Pin", change("pin", "Pinned: it comes first in every brief.")),
      button("Edit", () => edit(), "quiet edit"),
      button("Forget", change("forget", "Moved to the archive.")),
    ],
    !isRule(fact) && chooser(fact));
  const edit = editable(node, { list, item: fact, fields: allFields, save });
  return node;
}

function summary({ facts, more, total, vectors }) {
  if (!facts) return ""; // they could not be loaded
  if (total !== undefined) return plural(total, "fact");
  const matches = plural(facts.length, "match", "matches");
  return dotted(more ? `The best ${matches}` : matches, vectors && "by words and meaning");
}

// `name` tells this list's drafts from those of others. `fixed` are filters without a control.
export function factList({ name, query, controls, fixed = {}, nothing, inFull, onShown }) {
  const chosen = choice(async () => (await get("facts/ids", { ...facts.values(), ...fixed })).ids);
  const facts = listing({
    query,
    controls,
    nothing,
    async load(values) {
      const answer = await get("facts", { ...values, ...fixed });
      return { ...answer, items: withDrafts(name, answer.facts, (fact) => fact.id) };
    },
    card: (fact) => factCard(fact, name, chosen.chooser, inFull),
    onShown(answer) {
      const stored = (answer.facts ?? []).filter((fact) => !isRule(fact));
      chosen.onShown(stored, answer.total ?? 0, summary(answer));
      onShown?.();
    },
  });
  facts.list.prepend(chosen.bar);
  facts.filters.addEventListener("input", chosen.clear);
  return facts;
}
