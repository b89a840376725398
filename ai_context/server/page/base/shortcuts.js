// Single keys that work wherever nothing is being typed.

import { main } from "./dom.js";
import { cardsIn } from "./focus.js";

const currentCard = () => document.activeElement.closest("[data-key]");

// Enter opens only a card that was stepped to, and not one that an action has left the focus on.
let steppedTo = null;

function step(by) {
  const cards = cardsIn(main).filter((card) => !card.closest("details:not([open])"));
  steppedTo = cards[cards.indexOf(currentCard()) + by] ?? steppedTo;
  steppedTo?.focus();
}

const SHORTCUTS = new Map([
  ["/", () => main.querySelector("[type=search]")?.focus()],
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["x", () => currentCard()?.querySelector(".choose")?.click()],
  ["a", () => main.querySelector(".choice .actions button")?.focus()],
  ["n", () => main.querySelector(".next")?.click()],
  ["p", () => main.querySelector(".previous")?.click()],
  ["u", () => document.querySelector(".undo")?.click()],
]);

export function onShortcut(event) {
  const isTyping = event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const opener = event.key === "Enter" && event.target === steppedTo && steppedTo.querySelector(".open, .edit");
  if (opener) {
    event.preventDefault();
    opener.click();
  }
  if (!SHORTCUTS.has(event.key)) return;
  event.preventDefault();
  SHORTCUTS.get(event.key)();
}
