// What each model was told, with a way to mend it for the next time.

import { button } from "../base/actions.js";
import { get, post } from "../base/api.js";
import { chip, el, heading } from "../base/dom.js";
import { dotted, minute, plural, scope } from "../base/words.js";
import { card, conversationOf, details, isLink, meta, textOf, wording } from "../parts/card.js";
import { changeFact } from "../parts/changes.js";
import { editable } from "../parts/editor.js";
import { allFields, wordingField } from "../parts/fields.js";
import { projectFilter, toolFilter } from "../parts/filters.js";
import { listing } from "../parts/listing.js";

const MOMENTS = {
  start: "at the start of a conversation",
  prompt: "with a prompt",
  tool: "for a file or an error",
  recall: "when it asked",
};

function mendableCard(key, told) {
  const { now, isRule } = told;
  const isReworded = !isRule && !told.text.includes("…") && now.text !== told.text;
  const done = isRule ? "It is no longer given. Its file stays as it is." : "Moved to the archive.";
  const node = card(key,
    [
      isReworded ? [wording(el("del", {}, told.text)), wording(now.text)] : wording(told.text),
      isRule ? meta(chip("rule file"), told.source) : details(now),
    ],
    [
      button("Correct", () => edit(), "quiet edit"),
      button("Forget", () => changeFact("facts/forget", { id: now.id, isRule }, done, now.text)),
    ]);
  const save = (id, changed) => post("facts/edit", { id, isRule, ...changed });
  const edit = editable(node, { list: "given", item: now, fields: isRule ? wordingField : allFields, save });
  return node;
}

function linkCard(key, link) {
  const forget = () => changeFact("facts/forget", { id: link.id }, "Moved to the archive.");
  return card(key, [wording(textOf(link)), details(link)], button("Forget", forget));
}

function toldCard(key, told) {
  if (told.now && isLink(told.now)) return linkCard(key, told.now);
  if (told.now) return mendableCard(key, told);
  if (told.reason) return card(key, [wording(el("del", {}, told.text)), meta(`since ${told.reason}`)]);
  const href = conversationOf(told); // of a handoff or a fix
  return card(key, [wording(told.text), href && meta(el("a", { href }, "from an earlier conversation"))]);
}

function occasionView({ tool, hook, created, tokens, project, facts }) {
  return el("li", {},
    el("div", { class: "occasion" },
      el("h2", {}, `${tool || "A model"}, ${MOMENTS[hook] ?? hook}`),
      meta(dotted(scope(project), minute(created), `about ${plural(tokens, "token")}`))),
    el("ul", { class: "cards" }, facts.map((told) => toldCard(`${created} ${told.id}`, told))));
}

export async function givenSection(query) {
  const { filters, list, refresh } = listing({
    query,
    controls: [projectFilter(query), toolFilter(query)],
    load: (values) => get("given", values).then(({ occasions, more }) => ({ items: occasions, more })),
    card: occasionView,
    nothing: "No model has been given anything yet. “ai-context enable” connects a tool.",
    step: 10,
    kind: "occasions",
  });
  await refresh();
  const top = heading("Given", "What each model was told. Correct or forget what was wrong.");
  return { content: [top, filters, list], refresh };
}
