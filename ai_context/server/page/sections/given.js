// What each model was told, with a way to mend it for the next time.

import { button } from "../base/actions.js";
import { address } from "../base/address.js";
import { get, post } from "../base/api.js";
import { chip, el, heading } from "../base/dom.js";
import { dotted, minute, plural, scope } from "../base/words.js";
import { card, conversationOf, details, isLink, meta, textOf, wording } from "../parts/card.js";
import { changeFact } from "../parts/changes.js";
import { editable } from "../parts/editor.js";
import { allFields, wordingField } from "../parts/fields.js";
import { projectFilter, searchBox, toolFilter } from "../parts/filters.js";
import { listing } from "../parts/listing.js";

const MOMENTS = {
  start: "at the start of a conversation",
  prompt: "with a prompt",
  tool: "for a file or an error",
  subagent: "in a sub-agent",
  before: "to stop a call",
  recall: "when it asked",
};

function mendableCard(key, told) {
  const { isRule } = told;
  const now = { ...told.now, isRule };
  const isReworded = !isRule && !told.text.includes("…") && now.text !== told.text;
  const done = isRule ? "It is no longer given. Its file stays as it is." : "Moved to the archive.";
  const node = card(key,
    [
      isReworded ? [wording(el("del", {}, told.text)), wording(now.text)] : wording(told.text),
      isRule ? meta(chip("rule file"), told.source) : details(now),
    ],
    [
      button("Correct", () => edit(), "quiet edit"),
      button("Forget", () => changeFact("facts/forget", { id: now.id, isRule }, done, now)),
    ]);
  const save = (body) => post("facts/edit", { ...body, isRule });
  const edit = editable(node, { list: "given", item: now, fields: isRule ? wordingField : allFields, save });
  return node;
}

function linkCard(key, link) {
  const forget = () => changeFact("facts/forget", { id: link.id }, "Moved to the archive.", link);
  return card(key, [wording(textOf(link)), details(link)], button("Forget", forget));
}

function toldCard(key, told) {
  if (told.now && isLink(told.now)) return linkCard(key, told.now);
  if (told.now) return mendableCard(key, told);
  if (told.reason) return card(key, [wording(el("del", {}, told.text)), meta(`since ${told.reason}`)]);
  const href = conversationOf(told); // of a handoff or a fix
  return card(key, [wording(told.text), href && meta(el("a", { href }, "from an earlier conversation"))]);
}

// `unfolded` has the occasions that the reader has opened or closed, which lasts through a redraw.
function occasionView({ tool, hook, created, tokens, project, facts, summary, isOpen }, unfolded) {
  const onclick = ({ currentTarget }) => unfolded.set(created, !currentTarget.parentNode.open);
  const told = summary && el("a", { href: address("conversation", { id: summary.conversation }) }, summary.title || "Untitled");
  return el("li", {},
    el("details", { open: unfolded.get(created) ?? isOpen },
      el("summary", { class: "occasion", onclick },
        el("h2", {}, `${tool || "A model"}, ${MOMENTS[hook] ?? hook}`),
        meta(dotted(scope(project), minute(created), plural(facts.length, "item"), `about ${plural(tokens, "token")}`)),
        told && el("p", { class: "meta told" }, el("span", {}, "in ", told))),
      el("ul", { class: "cards" }, facts.map((one) => toldCard(`${created} ${one.id}`, one)))));
}

export async function givenSection(query) {
  const unfolded = new Map();
  const { filters, list, refresh } = listing({
    query,
    controls: [searchBox("Search what was given", query), projectFilter(query), toolFilter(query)],
    async load(values) {
      const { occasions, more } = await get("given", values);
      return { items: occasions.map((one, at) => ({ ...one, isOpen: at === 0 || Boolean(values.q) })), more };
    },
    card: (occasion) => occasionView(occasion, unfolded),
    nothing: "No model has been given anything yet. “ai-context enable” connects a tool.",
    step: 10,
    kind: "occasions",
  });
  filters.addEventListener("input", () => unfolded.clear());
  await refresh();
  const top = heading("Given", "What each model was told. Correct or forget what was wrong.");
  return { content: [top, filters, list], refresh };
}
