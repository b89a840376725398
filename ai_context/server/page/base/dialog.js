// A form in front of the page. The browser keeps the keyboard in it, and Escape closes it.

import { button, form } from "./actions.js";
import { el } from "./dom.js";

export function closeDialog() {
  const open = document.querySelector("dialog");
  open?.close();
  open?.remove();
}

function show(title, ...children) {
  closeDialog();
  const box = el("dialog", { "aria-label": title, onclose: () => box.remove() },
    el("h2", {}, title), children);
  document.body.append(box);
  box.showModal();
  box.querySelector(".danger + button")?.focus(); // so that a stray Enter cancels
}

// `confirm` is the button that submits. `submit` closes the dialog if it succeeds.
export const askInDialog = (title, confirm, submit, ...children) =>
  show(title, form({ class: "stack" }, submit, children,
    el("div", { class: "row" }, confirm, button("Cancel", closeDialog))));

export const tellInDialog = (title, ...children) =>
  show(title, el("div", { class: "stack" }, children,
    el("div", { class: "row" }, button("Close", closeDialog, ""))));
