// Which section is shown: by the session, then by the address.
//
// base/ knows nothing of the memory, parts/ is what several sections share, and sections/ has one
// module for each address. A section returns its `content`, and `refresh` to load that again.

import { act } from "./base/actions.js";
import { currentAddress } from "./base/address.js";
import { LOGGED_OUT, get, post } from "./base/api.js";
import { closeDialog } from "./base/dialog.js";
import { el, main, put } from "./base/dom.js";
import { focus } from "./base/focus.js";
import { latestOnly } from "./base/latest.js";
import { closeNotice } from "./base/notice.js";
import { restoreScroll, saveScroll } from "./base/scroll.js";
import { onShortcut } from "./base/shortcuts.js";
import { askToUndo, onRefresh, refresh } from "./parts/changes.js";
import { failure } from "./parts/listing.js";
import { loadOverview, warnings } from "./parts/overview.js";
import { archiveSection } from "./sections/archive.js";
import { conversationSection } from "./sections/conversation.js";
import { conversationsSection } from "./sections/conversations.js";
import { entitySection } from "./sections/entity.js";
import { factsSection } from "./sections/facts.js";
import { gate } from "./sections/gate.js";
import { givenSection } from "./sections/given.js";
import { graphSection } from "./sections/graph.js";
import { journalSection } from "./sections/journal.js";
import { forgetSecrets, keysSection } from "./sections/keys.js";
import { reviewSection } from "./sections/review.js";

const SECTIONS = new Map(Object.entries({
  facts: factsSection,
  entity: entitySection,
  review: reviewSection,
  given: givenSection,
  conversations: conversationsSection,
  conversation: conversationSection,
  journal: journalSection,
  graph: graphSection,
  archive: archiveSection,
  keys: keysSection,
}));
const LISTED_UNDER = { entity: "facts", conversation: "conversations" };

const nav = document.querySelector("nav");
const logout = document.getElementById("logout");
const undo = document.getElementById("undo");
let shownState = "";

async function load() {
  const { section, query } = currentAddress();
  const name = SECTIONS.has(section) ? section : "facts";
  saveScroll();
  closeDialog();
  onRefresh(null);
  main.inert = true; // so that nothing is done to a section that is on its way out
  for (const link of nav.children) {
    link.ariaCurrent = link.hash === `#/${LISTED_UNDER[name] ?? name}` ? "page" : null;
  }
  const { state } = await get("session");
  nav.hidden = logout.hidden = undo.hidden = warnings.hidden = state !== "in";
  if (state !== "in") {
    forgetSecrets(); // however the login has ended
    return { state, content: gate(state, show) };
  }
  await loadOverview();
  return { state, ...await SECTIONS.get(name)(query) };
}

function draw(section) {
  shownState = section.state;
  onRefresh(section.refresh);
  put(main, section.content);
  main.inert = false;
  document.title = `${main.querySelector("h1").textContent} · ai-context`;
  focus(main.querySelector(".gate input") ?? main);
  if (section.state === "in") restoreScroll();
}

const show = latestOnly(load, draw, (error) =>
  draw({ content: [el("h1", {}, "This could not be loaded"), failure(error, show)] }));

// The shell, a tool or another tab may have changed things while this one was out of sight.
async function catchUp() {
  if (document.hidden || !shownState || main.inert) return;
  if (shownState === "in") return refresh({ quietly: true });
  const { state } = await get("session").catch(() => ({ state: shownState }));
  if (state !== shownState) await show();
}

async function logOut() {
  sessionStorage.clear();
  forgetSecrets();
  closeNotice();
  await post("logout").catch((error) => {
    if (error.status !== LOGGED_OUT) throw error;
  });
  await show();
}

logout.addEventListener("click", () => act(logOut));
undo.addEventListener("click", () => act(askToUndo));
addEventListener("keydown", onShortcut);
addEventListener("hashchange", show);
addEventListener("loggedout", show);
addEventListener("focus", catchUp);
document.addEventListener("visibilitychange", catchUp);
show();
