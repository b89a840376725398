// A list that follows its filters as they are typed.

import { address, get } from "./api.js";
import { button, el, empty, form, guarded, put, select } from "./dom.js";

const PAGE = 50;

export const searchBox = (label, value) =>
  el("input", { type: "search", name: "q", value, placeholder: label, "aria-label": label, autocomplete: "off" });

export const projectOptions = (overview) =>
  [["-", "Global"], ...overview.projects.map((id) => [id, id])];

export const projectFilter = (overview, chosen) =>
  select("project", "Project", [["", "All projects"], ...projectOptions(overview)], chosen);

export function listing({ section, path, controls, fixed = {}, row, nothing }) {
  const list = el("div", { class: "results" });
  const filters = form({ class: "filters", role: "search" }, () => refresh(), controls);
  let limit = PAGE;
  let asked = 0;
  let timer;

  async function refresh() {
    const typed = [...new FormData(filters)].filter(([, value]) => value);
    const query = { ...Object.fromEntries(typed), ...fixed };
    const turn = ++asked;
    const found = await get(path, { ...query, limit });
    if (turn !== asked) return;
    if (list.isConnected) history.replaceState(null, "", address(section, query));
    const more = () => {
      limit += PAGE;
      return refresh();
    };
    put(list,
      found.vectors && el("p", { class: "meta" }, "Ranked by words and meaning"),
      found.facts.length
        ? el("ul", { class: "cards" }, found.facts.map((fact) => row(fact, refresh)))
        : empty(typed.length ? "Nothing matches." : nothing),
      found.more && button("Show more", more, "more"));
  }

  filters.addEventListener("input", () => {
    limit = PAGE;
    clearTimeout(timer);
    timer = setTimeout(guarded(refresh), 120);
  });
  return { filters, list, refresh };
}
