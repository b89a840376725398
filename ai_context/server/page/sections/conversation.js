// One conversation, from its start or around the turn that a search found.

import { button } from "../base/actions.js";
import { address, noteInAddress } from "../base/address.js";
import { NOT_FOUND, get, post } from "../base/api.js";
import { askInDialog } from "../base/dialog.js";
import { chip, el, heading, put } from "../base/dom.js";
import { focus } from "../base/focus.js";
import { markdown, marked } from "../base/markdown.js";
import { notice } from "../base/notice.js";
import { dotted, minute, number, plural } from "../base/words.js";
import { meta, wording } from "../parts/card.js";
import { aboutConversation, titleOf } from "../parts/turns.js";

const STEP = 50;
const BEFORE_THE_MATCH = 10;
const ROLES = { user: "You", command: "Ran", failed: "Failed", cancelled: "Cancelled", edited: "Edited", plan: "Planned" };

function turnView({ turn, role, createdAt, pieces }, tool, matched) {
  const kind = `turn ${role in ROLES ? role : ""} ${turn === matched ? "matched" : ""}`;
  const isProse = role === "assistant" || (role === "user" && pieces.some((piece) => piece.includes("```")));
  return el("li", { class: kind, "data-key": turn, tabindex: -1 },
    meta(el("strong", {}, ROLES[role] ?? tool), dotted(`turn ${turn}`, minute(createdAt))),
    isProse ? markdown(pieces) : wording(marked(pieces)));
}

function summaryView({ conclusion, open, files, failure, is_learned: isLearned }) {
  const part = (label, ...children) => el("div", {}, meta(el("strong", {}, label)), children);
  const prose = (text) => [...markdown([text]).children];
  return el("section", { class: "panel stack prose", "aria-label": "Summary" },
    el("div", {}, el("h2", {}, "Summary"), meta(isLearned ? "Written by the learner" : "Quoted from the conversation")),
    conclusion && el("div", {}, prose(conclusion)),
    open.length && part("Still open", open.map((one) => prose(`- ${one}`))),
    failure && part("Last failure", el("pre", {}, failure)),
    files.length && part("Edited", meta(files.map((file) => chip(el("code", {}, file))))));
}

function askToDelete(id) {
  async function remove() {
    await post("conversation/forget", { id });
    location.replace(address("conversations", JSON.parse(sessionStorage.conversationFilters ?? "{}")));
    notice("Deleted the conversation.");
  }
  askInDialog("Delete this conversation?", el("button", { class: "danger" }, "Delete for good"), remove,
    el("p", {}, "Its summary and its fixes go too, and this cannot be undone. Facts that came from it stay."));
}

export async function conversationSection(query) {
  const { id = "", q = "" } = query;
  let matched = Number(query.turn) || 0;
  let first = Number(query.first) || Math.max(matched - BEFORE_THE_MATCH, 1);
  let last = Number(query.last) || first + STEP - 1;
  const turns = el("ul", { class: "turns" });
  const earlier = button("Show earlier turns", () => widen(STEP, 0, first - 1), "quiet more");
  const later = button("Show later turns", () => widen(0, STEP, last + 1), "quiet more");
  const turnAt = (turn) => turns.querySelector(`[data-key="${turn}"]`);

  async function draw() {
    const conversation = await get("conversation", { id, q, first, last }).catch((error) => {
      throw error.status === NOT_FOUND ? new Error("This conversation is not kept on this machine.") : error;
    });
    put(turns, conversation.turns.map((turn) => turnView(turn, conversation.tool, matched)));
    earlier.hidden = first <= 1;
    later.hidden = last >= conversation.turnCount;
    return conversation;
  }

  async function widen(before, after, nearestNew) {
    [first, last] = [Math.max(first - before, 1), last + after];
    noteInAddress({ first, last });
    await draw();
    const next = turnAt(nearestNew);
    next?.scrollIntoView({ block: "nearest" });
    if (next) focus(next);
  }

  // `matches` has the turn of each match in the whole conversation.
  function matchBar(matches) {
    const count = el("strong", { "aria-live": "polite" });
    let at = matches.indexOf(matched);

    function markCurrent() {
      put(count, at < 0 ? plural(matches.length, "match", "matches") : `Match ${number(at + 1)} of ${number(matches.length)}`);
      for (const old of turns.querySelectorAll(".matched, .current")) old.classList.remove("matched", "current");
      turnAt(matched)?.classList.add("matched");
      const mark = turnAt(matched)?.querySelectorAll("mark")[at - matches.indexOf(matched)];
      mark?.classList.add("current");
      return mark;
    }

    async function go(by) {
      at = at < 0 && by < 0 ? matches.length - 1 : (at + by + matches.length) % matches.length;
      matched = matches[at];
      if (!turnAt(matched)) {
        first = Math.max(matched - BEFORE_THE_MATCH, 1);
        last = first + STEP - 1;
        await draw();
      }
      noteInAddress({ turn: matched, first, last });
      markCurrent()?.scrollIntoView({ block: "center" });
    }

    markCurrent();
    return el("div", { class: "choice active matches", role: "group", "aria-label": "Matches" }, count,
      matches.length && el("div", { class: "row" },
        button("Previous", () => go(-1), "quiet previous"), button("Next", () => go(1), "quiet next")));
  }

  const conversation = await draw();
  const { summary, matches } = conversation;
  const remove = button("Delete", () => askToDelete(id), "plain");
  const top = heading(titleOf(conversation), aboutConversation(conversation), remove);
  top.classList.add("long");
  const hasSummary = summary && (summary.conclusion || summary.open.length || summary.files.length || summary.failure);
  return { content: [top, hasSummary && summaryView(summary), el("div", {}, q && matchBar(matches), earlier, turns, later)] };
}
