import { entityAddress, GLOBAL, graphAddress } from "../base/address.js";
import { get } from "../base/api.js";
import { el, empty, heading } from "../base/dom.js";
import { dotted, plural, scope } from "../base/words.js";
import { searchBox } from "../parts/filters.js";
import { linksOf } from "../parts/links.js";
import { listing } from "../parts/listing.js";

const tile = ({ name, project, facts, links }) =>
  el("li", {},
    el("a", { href: (links ? graphAddress : entityAddress)(name, project), "data-key": `${project}/${name}` },
      el("strong", {}, name),
      el("span", { class: "meta" }, dotted(scope(project), plural(facts, "fact"), plural(links, "link")))));

// The entity that the address names, or else the one with the most links.
async function picture({ entity, project }) {
  const centre = entity ? { name: entity, project } : (await get("entities", { limit: 1 })).entities[0];
  const links = centre && await linksOf(centre.name, centre.project || GLOBAL, graphAddress);
  if (links) return links;
  const { entities } = entity ? await get("entities", { q: entity, limit: 5000 }) : {};
  const isUnknown = entity && !entities.some(({ name }) => name.toLowerCase() === entity.toLowerCase());
  return empty(isUnknown ? `There is no entity called ${entity}.` : "No links to draw. “ai-context relate” adds one.");
}

export async function graphSection(query) {
  const { filters, list, refresh } = listing({
    query,
    controls: [searchBox("Find an entity", query)],
    load: (values) => get("entities", values).then(({ entities, more }) => ({ items: entities, more })),
    card: tile,
    nothing: "No entities yet.",
    kind: "tiles",
  });
  const [figure] = await Promise.all([picture(query), refresh()]);
  const top = heading("Graph", "Choose a neighbour to move there, or the middle one to read its facts.");
  return { content: [top, figure, filters, list], refresh };
}
