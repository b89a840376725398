import { get } from "./api.js";
import { el, heading, when } from "./dom.js";
import { listing, projectFilter, searchBox } from "./listing.js";

const entryCard = (entry) =>
  el("li", {}, el("div", {},
    el("p", { class: "text" }, entry.text),
    el("p", { class: "meta" },
      [entry.project ?? "global", entry.tool, entry.createdAt && when(entry.createdAt, "short")].filter(Boolean).join(" · "))));

export async function journalPage(query) {
  const { filters, list, refresh } = listing({
    section: "journal",
    path: "journal",
    controls: [searchBox("Search the journal", query.q), projectFilter(await get("overview"), query.project)],
    row: entryCard,
    nothing: "No entries yet. Each conversation with a connected tool leaves one.",
  });
  await refresh();
  return [heading("Journal", "What was asked, and where the work stopped."), filters, list];
}
