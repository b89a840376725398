// One line on what learning has spent today, and what waits for it.

import { get } from "../base/api.js";
import { el, put } from "../base/dom.js";
import { dotted, number, plural } from "../base/words.js";

function sentence({ extractor, spent, limit, waiting }) {
  return dotted(
    extractor ? `Learning with ${extractor}` : "Learning in the background is off",
    (extractor || spent) && `${number(spent)} of ${plural(limit, "token")} spent today`,
    waiting && `${plural(waiting, "conversation waits", "conversations wait")} to be learned from`);
}

export function learningLine() {
  const line = el("p", { class: "meta learning" });
  const renew = () => get("learning").then((status) => put(line, sentence(status)), () => put(line));
  return { line, renew };
}
