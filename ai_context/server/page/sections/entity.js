import { button } from "../base/actions.js";
import { entityAddress, GLOBAL, graphAddress } from "../base/address.js";
import { el, heading } from "../base/dom.js";
import { adder } from "../parts/adder.js";
import { factList } from "../parts/fact-list.js";
import { searchBox } from "../parts/filters.js";
import { linksOf } from "../parts/links.js";
import { renameEntity } from "../parts/rename.js";

export async function entitySection(query) {
  const { entity = "user", project = GLOBAL } = query;
  const { filters, list, refresh } = factList({
    query,
    controls: [searchBox("Search its facts", query)],
    fixed: { entity, project },
    nothing: "No facts about it.",
    inFull: true,
  });
  const { opener, panel } = adder(() => ({ entity, project }));
  const [links] = await Promise.all([linksOf(entity, project, entityAddress), refresh()]);
  const lead = [
    project === GLOBAL ? "Global" : `In the project ${project}`,
    links && [" · ", el("a", { href: graphAddress(entity, project) }, "its links")],
  ];
  const rename = button("Rename", () => renameEntity(entity, project), "plain");
  return { content: [heading(entity, lead, rename, opener), panel, filters, list, links], refresh };
}
