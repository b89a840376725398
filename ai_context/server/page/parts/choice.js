// The facts that are chosen in a list, and the bar from which all of them are changed at once.

import { button } from "../base/actions.js";
import { post } from "../base/api.js";
import { askInDialog, closeDialog } from "../base/dialog.js";
import { el, put } from "../base/dom.js";
import { number, plural } from "../base/words.js";
import { announce, mayBeOutOfDate, refresh, versionsOf } from "./changes.js";
import { askWhereToMove } from "./move.js";
import { askWhereToShare } from "./share.js";

const QUOTED = 60; // characters of a fact in a label or a message

const quoted = (fact) => `“${fact.text.slice(0, QUOTED)}${fact.text.length > QUOTED ? "…" : ""}”`;

// `offered` names the buttons. `allIds` fetches the id of each fact that passes the filters, shown or not.
export function choice(offered, allIds) {
  const chosen = new Map(); // each fact as it was last shown, or null if it never was
  let shown = [];
  let total = 0;

  const ACTIONS = {
    "Keep": () => change("keep", {}, "Kept"),
    "Pin": () => change("pin", {}, "Pinned"),
    "Unpin": () => change("unpin", {}, "Unpinned"),
    "Move": () => askWhereToMove(chosen.size, (to) => change("move", to, "Moved")),
    "Share": () => askWhereToShare(seen().map((fact) => fact.project), (body) => send("share", body), clear),
    "Forget": forget,
    "Bring back": () => change("unforget", {}, "Brought back"),
  };
  const everyShown = el("input", { type: "checkbox", "aria-label": "Choose all that are shown" });
  const [summary, count] = [el("span", { class: "summary" }), el("strong", { "aria-live": "polite" })];
  const everyMatch = button("", async () => {
    choose(await allIds(), true);
    everyShown.focus();
  });
  const actions = el("div", { class: "actions" }, offered.map((name) => button(name, ACTIONS[name])));
  const bar = el("div", { class: "choice", role: "group", "aria-label": "Chosen facts" },
    everyShown, summary, count, everyMatch, actions);

  const seen = () => [...chosen.values()].filter(Boolean);
  const shownWith = (id) => shown.find((fact) => fact.id === id);
  const unshownIds = () => [...chosen.keys()].filter((id) => !shownWith(id));

  function draw() {
    const ticked = shown.filter((fact) => chosen.has(fact.id)).length;
    for (const box of bar.parentNode?.querySelectorAll(".choose") ?? []) box.checked = chosen.has(box.value);
    everyShown.checked = ticked > 0 && ticked === shown.length;
    everyShown.indeterminate = ticked > 0 && !everyShown.checked;
    everyShown.disabled = !shown.length;
    everyMatch.hidden = !everyShown.checked || chosen.size >= total;
    put(everyMatch, `Choose all ${number(total)}`);
    put(count, chosen.size && `${number(chosen.size)} chosen`);
    summary.hidden = chosen.size > 0;
    actions.hidden = !chosen.size;
    bar.hidden = !shown.length && !summary.textContent;
    bar.classList.toggle("active", chosen.size > 0);
  }

  function choose(ids, isChosen) {
    for (const id of ids) {
      if (isChosen) chosen.set(id, shownWith(id) ?? chosen.get(id) ?? null);
      else chosen.delete(id);
    }
    draw();
  }

  const clear = () => choose([...chosen.keys()], false);

  async function send(action, body) {
    const before = new Map(chosen);
    const asked = { ids: [...chosen.keys()], versions: versionsOf(...seen()), ...body };
    return post(`chosen/${action}`, asked).catch(async (error) => {
      if (!mayBeOutOfDate(error)) {
        throw new Error(error.message.replace(/\b[0-9a-f]{12}\b/g, (id) => (before.get(id) ? quoted(before.get(id)) : id)));
      }
      // One that has changed out of sight cannot be checked, so it is let go.
      await refresh();
      choose(unshownIds().filter((id) => error.message.includes(id)), false);
      throw new Error("Some of these were changed elsewhere, so nothing was done. Check your choice.");
    });
  }

  async function change(action, body, done) {
    const answer = await send(action, body);
    closeDialog();
    clear();
    await refresh();
    announce(answer, `${done} ${plural(answer.count, "fact")}.`);
  }

  function forget() {
    const archive = () => change("forget", {}, "Archived");
    const unseen = unshownIds().length;
    if (!unseen) return archive();
    return askInDialog(`Forget ${plural(chosen.size, "fact")}?`, el("button", {}, "Forget"), archive,
      el("p", {}, `That includes ${number(unseen)} that the list has not shown. They go to the archive.`));
  }

  // A fact that has gone is no longer chosen. One that is only further down the list stays so.
  async function onShown(facts, { more, hasFailed, total: matching = 0 }, ...words) {
    [shown, total] = [facts, allIds ? matching : 0];
    put(summary, allIds ? words : facts.length && "Choose all");
    choose(facts.map((fact) => fact.id).filter((id) => chosen.has(id)), true);
    if (hasFailed || (more && !allIds)) return;
    const further = new Set(more && unshownIds().length ? await allIds() : []);
    choose(unshownIds().filter((id) => !further.has(id)), false);
  }

  const chooser = (fact) =>
    el("input", {
      type: "checkbox", class: "choose", value: fact.id, checked: chosen.has(fact.id),
      "aria-label": `Choose ${quoted(fact)}`,
      onchange: (event) => choose([fact.id], event.target.checked),
    });

  function attachTo({ list, filters }) {
    list.prepend(bar);
    filters.addEventListener("input", clear);
  }

  everyShown.addEventListener("change", () =>
    (everyShown.checked ? choose(shown.map((fact) => fact.id), true) : clear()));
  return { attachTo, chooser, onShown };
}
