import { get, post } from "./api.js";
import { button, el, empty, field, form, heading, notice, put, select, when } from "./dom.js";

function copyable(text) {
  const code = el("pre", { tabindex: 0 }, text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    // Browsers offer the clipboard only over HTTPS and on this machine.
    await navigator.clipboard?.writeText(text);
    notice(navigator.clipboard ? "Copied." : "Selected; copy it with your keyboard.");
  };
  return el("div", { class: "copyable" }, code, button("Copy", copy));
}

function keyCard(key, refresh) {
  const revoke = async () => {
    if (!confirm(`Revoke the key ${key.name}? Whatever uses it is refused from then on.`)) return;
    await post("keys/revoke", { name: key.name });
    await refresh();
    notice(`Revoked ${key.name}.`);
  };
  const used = key.lastUsedAt ? `last used ${when(key.lastUsedAt, "short")}` : "never used";
  return el("li", {},
    el("div", {},
      el("p", { class: "text" }, key.name),
      el("p", { class: "meta" },
        key.scopes.map((scope) => el("span", { class: "chip" }, scope)), `made ${when(key.createdAt)} · ${used}`)),
    el("div", { class: "actions" }, button("Revoke", revoke)));
}

function setUp(snippets, variable) {
  const shown = el("div");
  const tool = select("tool", null, Object.keys(snippets).map((name) => [name, name.split(".")[0]]));
  const show = () => put(shown, copyable(snippets[tool.value]));
  tool.addEventListener("change", show);
  show();
  return el("section", { class: "panel stack" },
    el("h2", {}, "Set up a tool"),
    el("p", {}, `On the other machine, put the key in the variable ${variable}, and add this to the tool's MCP settings.`),
    field("Tool", tool), shown);
}

export async function keysPage() {
  const [list, made] = [el("div"), el("div")];
  const refresh = async () => {
    const found = await get("keys", { url: new URL("mcp", location.href) });
    put(made);
    put(list, found.keys.length
      ? el("ul", { class: "cards" }, found.keys.map((key) => keyCard(key, refresh)))
      : empty("No keys yet."));
    return found;
  };
  const create = async ({ name, areas, access }, source) => {
    const key = await post("keys/create", { name, scopes: `${areas},${access}` });
    source.reset();
    await refresh();
    put(made, el("section", { class: "panel stack secret" },
      el("p", {}, `Copy the key ${key.name} now. It is not shown again.`), copyable(key.key)));
    made.querySelector("button").focus();
  };
  const { snippets, variable } = await refresh();
  const areas = [["knowledge,journal", "Facts and journal"], ["knowledge", "Facts"], ["journal", "Journal"]];
  return [
    heading("Keys", "Each agent on another machine gets its own."),
    form({ class: "panel fields" }, create,
      field("Name", el("input", { name: "name", required: true, placeholder: "laptop", autocomplete: "off" })),
      field("Reaches", select("areas", null, areas)),
      field("May", select("access", null, [["", "Read and write"], ["read-only", "Only read"]])),
      el("button", {}, "Create key")),
    made, list, setUp(snippets, variable),
  ];
}
