import { address } from "../base/address.js";
import { get } from "../base/api.js";
import { chip, el, heading } from "../base/dom.js";
import { markdown, marked, spans } from "../base/markdown.js";
import { card, meta, wording } from "../parts/card.js";
import {
  periodFilters, projectFilter, searchBox, textFilter, toolFilter, withMoments,
} from "../parts/filters.js";
import { learningLine } from "../parts/learning.js";
import { listing } from "../parts/listing.js";
import { aboutConversation, titleOf } from "../parts/turns.js";

const FILES_SHOWN = 3;

function conversationCard(found) {
  const { conversation: id, match, summary, files, q } = found;
  return card(id, [
    el("a", { class: "title open", href: address("conversation", { id, q, turn: match?.turn }) }, titleOf(found)),
    summary?.conclusion && el("p", { class: "conclusion" }, spans(summary.conclusion)),
    match && (match.role === "assistant" ? markdown(match.pieces) : wording(marked(match.pieces))),
    meta(aboutConversation(found), files.slice(0, FILES_SHOWN).map((file) => chip(el("code", {}, file)))),
  ]);
}

export async function conversationsSection(query) {
  const learning = learningLine();
  const { filters, list, refresh } = listing({
    query,
    controls: [
      el("div", { class: "whole" }, searchBox("Search conversations", query)),
      projectFilter(query),
      toolFilter(query),
      textFilter("file", "File", query),
      periodFilters(query),
    ],
    async load(values) {
      sessionStorage.conversationFilters = JSON.stringify(values); // to return to, after deleting one
      const { conversations, more } = await get("conversations", withMoments(values));
      return { items: conversations.map((found) => ({ ...found, q: values.q })), more };
    },
    card: conversationCard,
    nothing: "No conversations yet. “ai-context capture --all” reads your tools' past ones.",
    step: 20,
  });
  await Promise.all([refresh(), learning.renew()]);
  const top = heading("Conversations", "What was said and done, as kept on this machine.");
  return { content: [top, learning.line, filters, list], refresh };
}
