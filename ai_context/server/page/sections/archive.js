import { button } from "../base/actions.js";
import { get } from "../base/api.js";
import { el, heading } from "../base/dom.js";
import { capitalised, dotted, minute } from "../base/words.js";
import { card, details, meta, textOf, wording } from "../parts/card.js";
import { changeFact } from "../parts/changes.js";
import { choice } from "../parts/choice.js";
import { projectFilter, searchBox } from "../parts/filters.js";
import { listing } from "../parts/listing.js";

const REASONS = {
  edited: "An earlier wording",
  superseded: "Replaced by a newer fact",
  aged: "Unused for long",
  "rolled back": "Undone",
  withdrawn: "Its rule file no longer says it",
  "taken back": "Taken back in a conversation",
  hidden: "A rule that is no longer given",
};

function archivedCard(fact, chooser) {
  const { id, now } = fact;
  const done = now ? "The fact has this wording again, in place of its last one." : "Brought back.";
  const why = dotted(REASONS[fact.reason] ?? capitalised(fact.reason), minute(fact.archivedAt));
  return card(id,
    [
      el("p", { class: "reason past" }, why),
      wording(textOf(fact)),
      now && meta(`Bringing it back replaces “${now.text}”`),
      details(fact),
    ],
    button("Bring back", () => changeFact("facts/unforget", { id }, done, now ?? fact)),
    chooser(fact));
}

export async function archiveSection(query) {
  const chosen = choice(["Bring back"]);
  const archive = listing({
    query,
    controls: [searchBox("Search the archive", query), projectFilter(query)],
    async load(values) {
      const { facts, more } = await get("archive", values);
      // What bringing one back would overwrite is the live fact that it is a wording of.
      return { items: facts.map((fact) => ({ ...fact, version: fact.now?.version })), more };
    },
    card: (fact) => archivedCard(fact, chosen.chooser),
    nothing: "Nothing has been archived.",
    onShown: (answer) => chosen.onShown(answer.items, answer),
  });
  chosen.attachTo(archive);
  await archive.refresh();
  const top = heading("Archive", "Facts and rules that no model is given any more. Each can be brought back.");
  return { content: [top, archive.filters, archive.list], refresh: archive.refresh };
}
