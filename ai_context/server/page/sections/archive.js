import { button } from "../base/actions.js";
import { get, post } from "../base/api.js";
import { el, heading } from "../base/dom.js";
import { capitalised, dotted, minute } from "../base/words.js";
import { card, details, textOf, wording } from "../parts/card.js";
import { announce, refresh } from "../parts/changes.js";
import { projectFilter, searchBox } from "../parts/filters.js";
import { listing } from "../parts/listing.js";

const REASONS = {
  edited: "An earlier wording",
  superseded: "Replaced by a newer fact",
  aged: "Unused for long",
  "rolled back": "Undone",
  withdrawn: "Its rule file no longer says it",
  "taken back": "Taken back in a conversation",
};

function archivedCard(fact) {
  async function bringBack() {
    const answer = await post("facts/unforget", { id: fact.id }).finally(refresh);
    announce(answer, fact.reason === "edited" ? "The fact has this wording again." : "Brought back.");
  }
  const why = dotted(REASONS[fact.reason] ?? capitalised(fact.reason), minute(fact.archivedAt));
  return card(fact.id,
    [el("p", { class: "reason past" }, why), wording(textOf(fact)), details(fact)],
    button("Bring back", bringBack));
}

export async function archiveSection(query) {
  const archive = listing({
    query,
    controls: [searchBox("Search the archive", query), projectFilter(query)],
    load: (values) => get("archive", values).then(({ facts, more }) => ({ items: facts, more })),
    card: archivedCard,
    nothing: "Nothing has been archived.",
  });
  await archive.refresh();
  const top = heading("Archive", "Facts that no model is given any more. Each can be brought back.");
  return { content: [top, archive.filters, archive.list], refresh: archive.refresh };
}
