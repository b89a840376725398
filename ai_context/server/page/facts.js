import { entityAddress, get, post } from "./api.js";
import { button, el, field, form, heading, notice, plural, put, select, when } from "./dom.js";
import { neighbourhood } from "./graph.js";
import { listing, projectFilter, projectOptions, searchBox } from "./listing.js";

const typeOptions = (overview) => overview.types.map((type) => [type, type]);

function origin({ source, tool }) {
  const [kind, ...rest] = source.split(":");
  const what = rest.join(":");
  if (kind === "capture") return `captured by ${tool}`;
  if (kind === "import") return `imported from ${what}`;
  if (kind === "key") return `written with the key ${what}`;
  const how = { manual: "typed in", web: "written on this page" }[tool] ?? `stored by ${tool}`;
  return source === tool ? how : `${how} from ${source}`;
}

export function details(fact, inFull = false) {
  const chip = (text, kind = "") => el("span", { class: `chip ${kind}` }, text);
  const told = [
    origin(fact),
    fact.lastSeenAt && when(fact.lastSeenAt, inFull ? "short" : undefined),
    inFull && fact.count > 1 && `told ${fact.count} times`,
    inFull && fact.confidence < 1 && `confidence ${fact.confidence}`,
    inFull && fact.refs.length && `cites ${fact.refs.join(", ")}`,
    inFull && fact.id,
  ];
  const name = fact.project && fact.project !== fact.entity ? `${fact.project} / ${fact.entity}` : fact.entity;
  return el("p", { class: "meta" },
    !inFull && el("a", { href: entityAddress(fact.entity, fact.project) }, name),
    fact.pinned && chip("pinned", "accent"),
    fact.stale && chip("possibly outdated", "warning"),
    fact.type !== "general" && chip(fact.type),
    fact.tags.map((tag) => chip(`#${tag}`)),
    el("span", {}, told.filter(Boolean).join(" · ")));
}

// Puts an editor in a card's place, until it is saved or given up.
export function edit(card, text, save) {
  const before = [...card.childNodes];
  const opener = document.activeElement;
  const cancel = () => {
    put(card, before);
    opener.focus();
  };
  const onkeydown = (event) => {
    if (event.key === "Escape") cancel();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
  };
  const box = el("textarea", { name: "text", rows: 3, required: true, "aria-label": "Wording", onkeydown }, text);
  put(card, form({ class: "stack" }, (given) => save(given.text), box,
    el("div", { class: "row" }, el("button", {}, "Save"), button("Cancel", cancel))));
  box.focus();
}

// After a list is drawn anew, the keyboard goes on from where it was.
export async function keepingPlace(card, redraw) {
  const place = [...(card.parentNode?.children ?? [])].indexOf(card);
  await redraw();
  const cards = document.querySelectorAll(".cards > li");
  const next = cards[Math.min(place, cards.length - 1)]?.querySelector("button");
  (next ?? document.querySelector("main")).focus({ preventScroll: true });
}

function factCard(fact, refresh, inFull) {
  const card = el("li");
  const change = async (action, body, said, undo) => {
    const result = await post(`facts/${action}`, { id: fact.id, ...body });
    await keepingPlace(card, refresh);
    notice(said, async () => {
      await post(`facts/${undo}`, { id: result.id, text: fact.text });
      await refresh();
    });
  };
  return put(card,
    el("div", {}, el("p", { class: "text" }, fact.text), details(fact, inFull)),
    el("div", { class: "actions" },
      fact.pinned
        ? button("Unpin", () => change("unpin", {}, "Unpinned.", "pin"))
        : button("Pin", () => change("pin", {}, "Pinned: it comes first in every brief.", "unpin")),
      button("Edit", () => edit(card, fact.text, (text) => change("edit", { text }, "Saved.", "edit"))),
      button("Forget", () => change("forget", {}, "Moved to the archive.", "unforget"))));
}

function adder(overview, preset, refresh) {
  const text = el("textarea", { name: "text", rows: 2, required: true });
  const toggle = (open) => {
    panel.hidden = !open;
    (open ? text : opener).focus();
  };
  const add = async (given) => {
    const fact = await post("facts/add", given);
    panel.reset();
    toggle(false);
    await refresh();
    notice(fact.redacted ? "Remembered, without what looked like a secret." : "Remembered.");
  };
  const panel = form({ class: "panel stack", hidden: true }, add,
    field("Fact", text),
    el("div", { class: "fields" },
      field("About", el("input", { name: "entity", value: preset.entity, placeholder: "optional" })),
      field("Project", select("project", null, projectOptions(overview), preset.project)),
      field("Type", select("type", null, typeOptions(overview))),
      field("Tags", el("input", { name: "tags", placeholder: "one, two" }))),
    el("div", { class: "row" }, el("button", {}, "Remember"), button("Cancel", () => toggle(false))));
  const opener = button("Add a fact", () => toggle(true), "");
  return { opener, panel };
}

export async function factsPage(query) {
  const overview = await get("overview");
  const { filters, list, refresh } = listing({
    section: "facts",
    path: "facts",
    controls: [
      searchBox("Search facts", query.q),
      projectFilter(overview, query.project),
      select("type", "Type", [["", "All types"], ...typeOptions(overview)], query.type),
      el("input", { name: "tag", value: query.tag, placeholder: "Tag", "aria-label": "Tag" }),
    ],
    row: factCard,
    nothing: "No facts yet. Add one here, or tell one of your tools to remember something.",
  });
  const { opener, panel } = adder(overview, { project: query.project }, refresh);
  await refresh();
  const lead = `What your tools know, globally and in ${plural(overview.projects.length, "project")}.`;
  return [heading("Facts", lead, opener), panel, filters, list];
}

export async function entityPage({ entity, project }) {
  const { filters, list, refresh } = listing({
    section: "entity",
    path: "facts",
    fixed: { entity, project },
    controls: [searchBox("Search its facts")],
    row: (fact, redraw) => factCard(fact, redraw, true),
    nothing: "No facts about it.",
  });
  const [overview, picture] = await Promise.all([get("overview"), neighbourhood(entity, project, entityAddress), refresh()]);
  const { opener, panel } = adder(overview, { entity, project }, refresh);
  return [heading(entity, project === "-" ? "Global" : `In the project ${project}`, opener), panel, picture, filters, list];
}
