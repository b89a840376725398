// The frame of one item in a list, and the words under a fact.

import { address, entityAddress } from "../base/address.js";
import { chip, el } from "../base/dom.js";
import { day, dotted, minute, scope } from "../base/words.js";

export const card = (key, body, actions, chooser) =>
  el("li", { class: "card", "data-key": key, tabindex: -1 },
    chooser, el("div", { class: "body" }, body), actions && el("div", { class: "actions" }, actions));

export const wording = (...text) => el("p", { class: "text" }, text);

export const meta = (...children) => el("p", { class: "meta" }, children);

// A link between entities is stored as a fact, such as "depends_on [[billing]]".
export const isLink = (fact) => fact.type === "relation";

export const textOf = (fact) =>
  (isLink(fact)
    ? fact.text.replace(/^(\w+) \[\[(.*)\]\]$/s, (_, kind, to) => `${fact.entity} ${kind.replace("_", " ")} ${to}`)
    : fact.text);

// What a rule file says has no date.
const isRule = (fact) => fact.source.startsWith("import:") && !fact.lastSeenAt;

// The address of the conversation that something was captured from, if it was.
export function conversationOf({ source }) {
  const [, id] = source.match(/^capture:([0-9a-f]{12})$/) ?? [];
  return id && address("conversation", { id });
}

function origin(fact) {
  const [, kind, what] = fact.source.match(/^(\w+):(.*)/s) ?? [];
  if (kind === "capture") {
    const href = conversationOf(fact);
    return href ? el("a", { href }, `learned in a conversation with ${fact.tool}`) : `captured from ${fact.tool}`;
  }
  if (kind === "import") return `${isRule(fact) ? "in the rule file" : "imported from"} ${what}`;
  if (kind === "key") return `written with the key ${what}`;
  if (fact.tool === "manual" && !fact.lastSeenAt) return "typed into its file";
  const how = { manual: "typed in", web: "written on this page" }[fact.tool] ?? `stored by ${fact.tool}`;
  return fact.source === fact.tool ? how : `${how} from ${fact.source}`;
}

function place(fact) {
  const name = fact.entity === fact.project ? fact.project : `${scope(fact.project)} / ${fact.entity}`;
  return el("a", { class: "place", href: entityAddress(fact.entity, fact.project) }, name);
}

export function details(fact, { inFull = false } = {}) {
  const when = inFull ? minute : day;
  const expires = fact.ttl && fact.lastSeenAt && Date.parse(fact.lastSeenAt) + fact.ttl * 1000;
  const history = dotted(
    fact.lastSeenAt && when(fact.lastSeenAt),
    expires && `until ${when(expires)}`,
    inFull && fact.count > 1 && `told ${fact.count} times`,
    inFull && fact.confidence < 1 && `confidence ${fact.confidence}`,
    inFull && fact.refs.length && `cites ${fact.refs.join(", ")}`,
    inFull && fact.id);
  const quote = fact.quote && el("p", { class: "quote" }, `“${fact.quote}”`);
  return [quote, meta(
    place(fact),
    fact.pinned && chip("pinned", "accent"),
    fact.unconfirmed && chip("unconfirmed", "warning"),
    fact.stale && chip("possibly outdated", "warning"),
    fact.type !== "general" && chip(fact.type),
    fact.tags.map((tag) => chip(`#${tag}`)),
    fact.paths.map((path) => chip(["for ", el("code", {}, path)])),
    fact.stops.map((command) => chip(["stops ", el("code", {}, command)], "warning")),
    fact.stopPaths.map((path) => chip(["stops edits to ", el("code", {}, path)], "warning")),
    fact.unless.map((command) => chip(["unless after ", el("code", {}, command)])),
    el("span", {}, origin(fact), history && ` · ${history}`))];
}
