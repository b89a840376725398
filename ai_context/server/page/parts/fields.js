// The fields of a fact, for adding, editing and moving.

import { GLOBAL } from "../base/address.js";
import { get } from "../base/api.js";
import { field, input, select, suggesting } from "../base/controls.js";
import { el } from "../base/dom.js";
import { suggestingTags, typeOptions } from "./filters.js";
import { overview } from "./overview.js";

export const LABELS = {
  text: "Wording",
  project: "Project",
  entity: "About",
  type: "Type",
  tags: "Tags",
  paths: "Only for paths",
  stops: "Stops commands",
  stopPaths: "Stops edits to",
  unless: "Unless after",
};
const BY_LINE = ["paths", "stops", "stopPaths", "unless"]; // a glob or a command may hold a comma

// A fact as the fields hold it.
export const fieldValues = (fact) => ({
  text: fact.text,
  project: fact.project ?? "",
  entity: fact.entity,
  type: fact.type,
  tags: fact.tags.join(", "),
  ...Object.fromEntries(BY_LINE.map((name) => [name, fact[name].join("\n")])),
});

// The fields' values as the server takes them.
export function requestOf(values) {
  const linesOf = (name) => values[name]?.split("\n").map((line) => line.trim()).filter(Boolean);
  const lists = Object.fromEntries(BY_LINE.map((name) => [name, linesOf(name)]));
  return { ...values, text: values.text?.trim(), ...lists };
}

export const projectInput = (name, value, attributes) =>
  suggesting(input(name, value === GLOBAL ? "" : value, attributes), () => overview.projects);

export const entityInput = (name, value, attributes) =>
  suggesting(input(name, value, attributes), async (q) => {
    const { entities } = await get("entities", { q, limit: 20 }).catch(() => ({ entities: [] }));
    return [...new Set(entities.map((entity) => entity.name))];
  });

export const wordingField = ({ text }, label = LABELS.text) =>
  field(label, el("textarea", { name: "text", rows: 2, required: true }, text));

const linesField = (name, values, placeholder) =>
  field(LABELS[name], el("textarea", { name, rows: 1, placeholder }, values[name]));

export const filingFields = (values, about = { placeholder: "optional" }) => [
  el("div", { class: "fields" },
    field(LABELS.project, projectInput("project", values.project, { placeholder: "global" })),
    field(LABELS.entity, entityInput("entity", values.entity, about)),
    field(LABELS.type, select("type", typeOptions(), values.type)),
    field(LABELS.tags, suggestingTags(input("tags", values.tags, { placeholder: "one, two" }))),
    linesField("paths", values, "one glob a line")),
  el("details", { class: "stops", open: Boolean(values.stops || values.stopPaths || values.unless) },
    el("summary", {}, "Stop a call that would break it"),
    el("div", { class: "fields" },
      linesField("stops", values, "git push --force"),
      linesField("stopPaths", values, "one glob a line"),
      linesField("unless", values, "a command"))),
];

export const allFields = (values) => [wordingField(values), filingFields(values, { required: true })];

// Ctrl-Enter saves a form, and Escape gives it up.
export const formKeys = (cancel) => (event) => {
  if (event.key === "Escape") cancel();
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
};
