import { button } from "../base/actions.js";
import { GLOBAL } from "../base/address.js";
import { checkbox } from "../base/controls.js";
import { heading } from "../base/dom.js";
import { adder } from "../parts/adder.js";
import { factList } from "../parts/fact-list.js";
import { projectFilter, searchBox, tagFilter, typeFilter } from "../parts/filters.js";
import { renameProject } from "../parts/rename.js";

export async function factsSection(query) {
  const project = projectFilter(query);
  const rename = button("Rename project", () => renameProject(project.value), "plain");
  const { filters, list, refresh, values } = factList({
    query,
    controls: [
      searchBox("Search facts", query),
      project,
      typeFilter(query),
      tagFilter(query),
      checkbox("pinned", "Pinned", Boolean(query.pinned)),
    ],
    nothing: "No facts yet. Add one here, or tell one of your tools to remember something.",
    onShown: () => {
      rename.hidden = ["", GLOBAL].includes(project.value);
    },
  });
  const { opener, panel } = adder(() => ({ ...values(), tags: values().tag }));
  await refresh();
  const top = heading("Facts", "What your tools know, everywhere and in each project.", rename, opener);
  return { content: [top, panel, filters, list], refresh };
}
