// A list of cards that follows its filters as they are typed, and keeps them in the address.

import { button, valuesOf } from "../base/actions.js";
import { noteInAddress } from "../base/address.js";
import { el, empty, put } from "../base/dom.js";
import { cardsIn, focus, keepingFocus } from "../base/focus.js";
import { latestOnly } from "../base/latest.js";
import { capitalised } from "../base/words.js";
import { renewProjects } from "./filters.js";

const TYPING_PAUSE_MS = 120;

export const failure = (error, retry) =>
  empty(el("p", { class: "problem", role: "alert" }, capitalised(error.message)),
    button("Try again", retry));

// Returns a function that draws items in a list. The card of an unchanged item stays as it is.
function drawer(cards, card) {
  let drawn = new Map();
  return (items) => {
    drawn = new Map(items.map((item) => {
      const data = JSON.stringify(item);
      return [data, drawn.get(data) ?? card(item)];
    }));
    const nodes = [...drawn.values()];
    const isSame = nodes.length === cards.children.length &&
      nodes.every((node, at) => node === cards.children[at]);
    if (!isSame) keepingFocus(cards, () => put(cards, nodes));
  };
}

// `load` is given the filters' values and a limit. Its answer has `items`, and `more` if there are
// more. `onShown` is given that answer, once it is drawn.
export function listing({ query, controls, load, card, nothing, onShown, step = 50, kind = "cards" }) {
  const filters = el("form", { class: "filters", role: "search" }, controls);
  const [cards, message] = [el("ul", { class: kind }), el("div")];
  const more = button("Show more", showMore, "quiet more");
  const list = el("div", { class: "results" }, message, cards, more);
  const draw = drawer(cards, card);
  let limit = Number(query.limit) || step;
  let timer;

  function values() {
    const given = Object.entries(valuesOf(filters));
    return Object.fromEntries(given.filter(([name, value]) => value && filters[name].validity.valid));
  }

  function show(answer) {
    const isFiltered = Object.keys(values()).length > 0;
    list.ariaBusy = null;
    draw(answer.items);
    put(message, !answer.items.length && empty(isFiltered ? "Nothing matches." : nothing));
    more.hidden = !answer.more;
    if (filters.project) renewProjects(filters.project);
    return onShown?.(answer);
  }

  function fail(error, { quietly } = {}) {
    if (quietly && !list.ariaBusy) return;
    show({ items: [], hasFailed: true });
    put(message, failure(error, refresh));
  }

  const refresh = latestOnly(({ quietly } = {}) => {
    if (!quietly) list.ariaBusy = "true";
    return load({ ...values(), limit });
  }, show, fail);

  async function showMore() {
    const shown = cardsIn(cards).length;
    limit += step;
    noteInAddress({ limit });
    await refresh();
    focus(cardsIn(cards)[shown] ?? more);
  }

  filters.addEventListener("submit", (event) => event.preventDefault());
  filters.addEventListener("input", () => {
    limit = step;
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_PAUSE_MS);
    const cleared = Object.fromEntries([...filters.elements].map(({ name }) => [name, ""]));
    noteInAddress({ ...cleared, ...values(), limit: "" });
  });
  more.hidden = true;
  return { filters, list, refresh, values };
}
