import { address } from "../base/address.js";
import { get } from "../base/api.js";
import { el, heading } from "../base/dom.js";
import { day, dotted, minute, scope } from "../base/words.js";
import { card, meta, wording } from "../parts/card.js";
import { periodFilters, projectFilter, searchBox, toolFilter, withMoments } from "../parts/filters.js";
import { listing } from "../parts/listing.js";

// An entry typed by hand has only its file's day, which begins at the server's midnight.
const HALF_A_DAY = 12 * 3600 * 1000;
const written = ({ createdAt, lastSeenAt }) =>
  createdAt && (lastSeenAt ? minute(createdAt) : day(Date.parse(createdAt) + HALF_A_DAY));

const entryCard = (entry) =>
  card(entry.id, [
    wording(entry.text),
    meta(dotted(scope(entry.project), entry.tool, written(entry)),
      entry.conversation &&
        el("a", { class: "open", href: address("conversation", { id: entry.conversation }) }, "Read the conversation")),
  ]);

export async function journalSection(query) {
  const { filters, list, refresh } = listing({
    query,
    controls: [
      el("div", { class: "whole" }, searchBox("Search the journal", query)),
      projectFilter(query),
      toolFilter(query),
      periodFilters(query),
    ],
    load: (values) => get("journal", withMoments(values)).then(({ facts, more }) => ({ items: facts, more })),
    card: entryCard,
    nothing: "No entries yet. Each conversation with a connected tool leaves one.",
  });
  await refresh();
  const top = heading("Journal", "What was asked, and where the work stopped.");
  return { content: [top, filters, list], refresh };
}
