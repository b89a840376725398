// One entity and those linked to it. However large the graph, only so many are drawn.

import { address, entityAddress, get } from "./api.js";
import { button, el, empty, form, guarded, heading, plural, put, svg } from "./dom.js";
import { searchBox } from "./listing.js";

const PER_SIDE = 8;
const ROW = 46;
const HEIGHT = 32;

const centred = (entity, project) => address("graph", { entity, project: project || "-" });

function node(name, x, y, width, href, kind = "") {
  const room = Math.floor((width - 20) / (/[^\0-\u2fff]/.test(name) ? 14 : 7.6));
  const letters = [...name];
  const label = letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name;
  return svg("a", { href, class: `node ${kind}`, "aria-label": name },
    svg("title", {}, name),
    svg("rect", { x, y: y - HEIGHT / 2, width, height: HEIGHT, rx: HEIGHT / 2 }),
    svg("text", { x: x + width / 2, y }, label));
}

const edge = (d, link, x, y, anchor) => [
  svg("path", { d, class: "edge", "marker-end": "url(#arrow)" }),
  svg("text", { x, y: y - 7, class: "kind", "text-anchor": anchor }, link.kind.replace("_", " ")),
];

function sideBySide(width, inbound, outbound, centre, hrefOf) {
  const height = Math.max(inbound.length, outbound.length) * ROW + 16;
  const [size, middle] = [Math.min(170, width / 5), height / 2];
  const [left, right, bend] = [(width - size) / 2, (width + size) / 2, size + 80];
  const level = (links, at) => middle + (at - (links.length - 1) / 2) * ROW;
  const curve = (x1, y1, x2, y2) => `C${(x1 + x2) / 2} ${y1} ${(x1 + x2) / 2} ${y2} ${x2} ${y2}`;
  const parts = [
    inbound.map((link, at) => {
      const y = level(inbound, at);
      const d = `M${size} ${y}H${bend}${curve(bend, y, left - 12, middle)}H${left - 2}`;
      return [edge(d, link, size + 8, y, "start"), node(link.name, 1, y, size, hrefOf(link))];
    }),
    outbound.map((link, at) => {
      const [x, y] = [width - size - 1, level(outbound, at)];
      const d = `M${right} ${middle}${curve(right, middle, width - bend, y)}H${x - 2}`;
      return [edge(d, link, x - 12, y, "end"), node(link.name, x, y, size, hrefOf(link))];
    }),
    centre(left, middle, size),
  ];
  return [height, parts];
}

function stacked(width, inbound, outbound, centre, hrefOf) {
  const [x, middle] = [120, (inbound.length + 0.5) * ROW];
  const beside = (link, y, d) =>
    [edge(d, link, 34, y, "start"), node(link.name, x, y, width - x - 1, hrefOf(link))];
  const parts = [
    inbound.map((link, at) => beside(link, (at + 0.5) * ROW, `M${x} ${(at + 0.5) * ROW}H24V${middle - 18}`)),
    outbound.map((link, at) => beside(link, middle + (at + 1) * ROW, `M24 ${middle}V${middle + (at + 1) * ROW}H${x - 2}`)),
    centre(1, middle, width * 0.6),
  ];
  return [middle + (outbound.length + 0.5) * ROW, parts];
}

// Null if the entity has no links.
export async function neighbourhood(entity, project, addressOf) {
  const { inbound, outbound } = await get("neighbours", { entity, project });
  const pages = Math.ceil(Math.max(inbound.length, outbound.length) / PER_SIDE);
  const figure = el("figure", { class: "panel" });
  let page = 0;
  let width = 0;

  const turn = button("Show others", () => {
    page = (page + 1) % pages;
    draw();
    turn.focus();
  });

  function draw() {
    const some = (links) => links.slice((page % Math.ceil(links.length / PER_SIDE)) * PER_SIDE).slice(0, PER_SIDE);
    const centre = (x, y, size) => node(entity, x, y, size, entityAddress(entity, project), "centre");
    const layout = width < 600 ? stacked : sideBySide;
    const [height, parts] = layout(width, some(inbound), some(outbound), centre, (link) => addressOf(link.name, link.project));
    const arrow = svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      svg("path", { d: "M0 0 8 4 0 8z" }));
    const counts = `${plural(inbound.length, "link")} to it, ${outbound.length.toLocaleString("en")} from it`;
    put(figure,
      svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `Links of ${entity}` }, arrow, parts),
      el("figcaption", { class: "meta" }, counts, pages > 1 && [` · part ${page + 1} of ${pages}`, turn]));
  }

  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width && contentRect.width !== width) {
      width = contentRect.width;
      requestAnimationFrame(draw);
    }
  }).observe(figure);
  return pages ? figure : null;
}

export async function graphPage(query) {
  const list = el("div");
  const search = searchBox("Find an entity");
  const find = async () => {
    const q = search.value;
    const { entities, total } = await get("entities", { q });
    const item = ({ name, project, facts, links }) =>
      el("li", {}, el("a", { href: links ? centred(name, project) : entityAddress(name, project) },
        el("strong", {}, name),
        el("span", { class: "meta" }, [project || "global", plural(facts, "fact"), plural(links, "link")].join(" · "))));
    if (q === search.value) {
      put(list, el("ul", { class: "tiles" }, entities.map(item)),
        !total && empty("No entity matches."),
        total > entities.length && el("p", { class: "meta" }, `${entities.length} of ${total.toLocaleString("en")}; type to narrow them.`));
    }
    return entities;
  };
  search.addEventListener("input", guarded(find));
  const [first] = await find();
  const entity = query.entity ?? first?.name;
  const picture = entity && await neighbourhood(entity, query.project ?? first.project, centred);
  return [
    heading("Graph", "Choose a neighbour to move there, or the middle one to read its facts."),
    picture || empty("No links to draw. “ai-context relate” adds one."),
    form({ class: "filters", role: "search" }, find, search),
    list,
  ];
}
