import { button } from "../base/actions.js";
import { get, post } from "../base/api.js";
import { select, setOptions } from "../base/controls.js";
import { el, heading } from "../base/dom.js";
import { number } from "../base/words.js";
import { card, details, wording } from "../parts/card.js";
import { changeFact } from "../parts/changes.js";
import { choice } from "../parts/choice.js";
import { editable, withDrafts } from "../parts/editor.js";
import { wordingField } from "../parts/fields.js";
import { learningLine } from "../parts/learning.js";
import { listing } from "../parts/listing.js";

// For each kind: why it is here, and the buttons that keep it and that drop it.
const KINDS = {
  conflict: { why: "Possible conflict", keep: "Keep both", drop: "Forget newer" },
  retired: { why: "Taken back in a conversation", keep: "Bring back", drop: "Leave out" },
  stale: { why: "Its file has changed or gone", keep: "Keep", drop: "Forget" },
  unconfirmed: { why: "Unconfirmed; models are told it only once you keep it", keep: "Keep", drop: "Forget" },
  captured: { why: "Newly captured", keep: "Keep", drop: "Forget" },
  removed: { why: "Removed by hand", keep: "Bring back", drop: "Leave out" },
  aged: { why: "Archived for its age", keep: "Bring back", drop: "Leave out" },
};

// These are about one live fact, so several can be settled at once.
const isChoosable = (item) => ["unconfirmed", "captured", "stale"].includes(item.kind);

const keyOf = (item) => `${item.id} ${item.olderId ?? ""}`;

// What "Replace older" would cost, beyond the older wording.
function warningFor({ older, project, pinned }) {
  const losses = [
    !older.project && project && `The older one is global, so replacing it takes it from every project, not only from ${project}.`,
    older.pinned && !pinned && "The older one is pinned, and the newer one does not inherit its pin.",
  ].filter(Boolean);
  return losses.length && el("p", { class: "warning-note" }, losses.join(" "));
}

function version(label, fact) {
  return el("div", { class: "version" },
    el("span", { class: "meta" }, label),
    el("div", {}, wording(fact.text), details(fact)));
}

function itemCard(item, chooser) {
  const { why, keep, drop } = KINDS[item.kind];
  const which = { kind: item.kind, id: item.id, olderId: item.olderId };
  const decide = (action, done) => () => changeFact("review", { ...which, action }, done, item);
  const node = card(keyOf(item),
    [
      el("p", { class: `reason ${item.kind}` }, why, item.changed && `: ${item.changed.join(", ")}`),
      item.older
        ? [version("Newer", item), version("Older", item.older), warningFor(item)]
        : [wording(item.text), details(item)],
    ],
    [
      button(keep, decide("keep", "Kept.")),
      item.older && button("Replace older", decide("replace", "Moved the older one to the archive.")),
      button("Edit", () => edit(), "quiet edit"),
      button(drop, decide("forget", "Moved to the archive.")),
    ],
    isChoosable(item) && chooser(item));
  const save = (body) => post("review", { ...which, ...body, action: "edit" });
  node.classList.toggle("wide", Boolean(item.older));
  const edit = editable(node, { list: "review", item, fields: wordingField, save });
  return node;
}

function kindOptions(counts, chosen) {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const kinds = Object.keys(KINDS).filter((kind) => counts[kind] || kind === chosen);
  const option = (kind) => [kind, `${KINDS[kind].why} (${number(counts[kind] ?? 0)})`];
  return [["", `Everything (${number(total)})`], ...kinds.map(option)];
}

export async function reviewSection(query) {
  const kind = select("kind", kindOptions({}, query.kind), query.kind, "Kind");
  const chosen = choice(["Keep", "Forget"]);
  const learning = learningLine();
  const queue = listing({
    query,
    controls: [kind],
    async load(values) {
      const [answer] = await Promise.all([get("review", values), learning.renew()]);
      return { ...answer, items: await withDrafts("review", answer.items, keyOf) };
    },
    card: (item) => itemCard(item, chosen.chooser),
    nothing: "Nothing to review.",
    onShown(answer) {
      setOptions(kind, kindOptions(answer.kinds ?? {}, kind.value));
      return chosen.onShown(answer.items.filter(isChoosable), answer);
    },
  });
  chosen.attachTo(queue);
  await queue.refresh();
  const top = heading("Review", "What is new, unconfirmed, conflicting or possibly out of date.", queue.filters);
  return { content: [top, learning.line, queue.list], refresh: queue.refresh };
}
