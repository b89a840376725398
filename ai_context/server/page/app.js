// Which page is shown: by the session, then by the address.

import { get, post } from "./api.js";
import { el, field, form, guarded, put } from "./dom.js";
import { entityPage, factsPage } from "./facts.js";
import { graphPage } from "./graph.js";
import { journalPage } from "./journal.js";
import { keysPage } from "./keys.js";
import { reviewPage } from "./review.js";

const PAGES = new Map(Object.entries({
  facts: factsPage, entity: entityPage, review: reviewPage, journal: journalPage, graph: graphPage, keys: keysPage,
}));
const [main, nav, logout] = ["main", "nav", "#logout"].map((name) => document.querySelector(name));
let latest = 0;

function gate(state) {
  const isNew = state === "setup";
  const enter = async (given) => {
    await post(state, given);
    put(document.getElementById("notice"));
    await show();
  };
  const password = el("input", {
    name: "password", type: "password", required: true, minlength: isNew && 10,
    autocomplete: isNew ? "new-password" : "current-password",
  });
  return form({ class: "panel stack gate" }, enter,
    el("h1", {}, isNew ? "Create the admin account" : "Log in"),
    isNew && el("p", {}, "Enter the one-time code from the terminal, and choose a password of 10 characters or more."),
    isNew && field("One-time code", el("input", { name: "code", required: true, autocomplete: "off" })),
    field("Password", password),
    el("button", {}, isNew ? "Create account" : "Log in"),
    !isNew && el("p", { class: "meta" }, "Forgotten it? Run “ai-context admin reset” on the server."));
}

async function show() {
  const turn = ++latest;
  const { state } = await get("session");
  const [, asked, query] = location.hash.match(/^#\/(\w+)\??(.*)/) ?? [];
  const name = PAGES.has(asked) ? asked : "facts";
  const given = Object.fromEntries(new URLSearchParams(query));
  const content = state === "in" ? await PAGES.get(name)(given) : gate(state);
  if (turn !== latest) return;
  nav.hidden = logout.hidden = state !== "in";
  for (const link of nav.children) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  put(main, content);
  document.title = `${main.querySelector("h1").textContent} · ai-context`;
  (state === "in" ? main : main.querySelector("input")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

// "/" goes to the search box, and "u" undoes.
addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select") || event.ctrlKey || event.metaKey) return;
  if (event.key === "u") document.querySelector(".undo")?.click();
  if (event.key === "/") {
    event.preventDefault();
    main.querySelector("[type=search]")?.focus();
  }
});
logout.addEventListener("click", guarded(() => post("logout").then(show)));
addEventListener("hashchange", guarded(show));
addEventListener("session", guarded(show));
guarded(show)();
