// The projects, types, tags and tools that filters and forms offer, and what is wrong with the hub.

import { get } from "../base/api.js";
import { el, put } from "../base/dom.js";
import { sentence } from "../base/words.js";

export const overview = { facts: 0, projects: [], types: [], tags: [], tools: [], notices: [] };

export const warnings = document.getElementById("warnings");

export async function loadOverview() {
  Object.assign(overview, await get("overview"));
  put(warnings, overview.notices.map((text) => el("p", { class: "warning-note" }, sentence(text))));
}
