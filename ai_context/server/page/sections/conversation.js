// One conversation, from its start or around the turn that a search found.

import { button } from "../base/actions.js";
import { address, noteInAddress } from "../base/address.js";
import { NOT_FOUND, get, post } from "../base/api.js";
import { askInDialog } from "../base/dialog.js";
import { el, heading, put } from "../base/dom.js";
import { focus } from "../base/focus.js";
import { notice } from "../base/notice.js";
import { dotted, minute } from "../base/words.js";
import { meta, wording } from "../parts/card.js";
import { aboutConversation, marked, titleOf } from "../parts/turns.js";

const STEP = 50;
const BEFORE_THE_MATCH = 10;
const ROLES = { user: "You", command: "Ran", failed: "Failed", cancelled: "Cancelled", edited: "Edited", plan: "Planned" };

function turnView({ turn, role, createdAt, pieces }, tool, matched) {
  const kind = `turn ${role in ROLES ? role : ""} ${turn === matched ? "matched" : ""}`;
  return el("li", { class: kind, "data-key": turn, tabindex: -1 },
    meta(el("strong", {}, ROLES[role] ?? tool), dotted(`turn ${turn}`, minute(createdAt))),
    wording(marked(pieces)));
}

function askToDelete(id) {
  async function remove() {
    await post("conversation/forget", { id });
    location.replace(address("conversations"));
    notice("Deleted the conversation.");
  }
  askInDialog("Delete this conversation?", el("button", { class: "danger" }, "Delete for good"), remove,
    el("p", {}, "Its handoff and its fixes go too, and this cannot be undone. Facts that came from it stay."));
}

export async function conversationSection(query) {
  const { id = "", q = "" } = query;
  const matched = Number(query.turn) || 0;
  let first = Number(query.first) || Math.max(matched - BEFORE_THE_MATCH, 1);
  let last = Number(query.last) || first + STEP - 1;
  const turns = el("ul", { class: "turns" });
  const earlier = button("Show earlier turns", () => widen(STEP, 0, first - 1), "quiet more");
  const later = button("Show later turns", () => widen(0, STEP, last + 1), "quiet more");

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
    const next = turns.querySelector(`[data-key="${nearestNew}"]`);
    next?.scrollIntoView({ block: "nearest" });
    if (next) focus(next);
  }

  const conversation = await draw();
  const remove = button("Delete", () => askToDelete(id), "plain");
  const top = heading(titleOf(conversation), aboutConversation(conversation), remove);
  top.classList.add("long");
  return { content: [top, earlier, turns, later] };
}
