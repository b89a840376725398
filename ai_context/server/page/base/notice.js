// The one message at the foot of the page.

import { el, put } from "./dom.js";
import { capitalised } from "./words.js";

const SHORT_MS = 6000;
const LONG_MS = 30000; // for one that must be read or answered

const box = document.getElementById("notice");
let timer;

function show(kind, milliseconds, ...children) {
  put(box, el("div", { class: kind }, children));
  clearTimeout(timer);
  timer = setTimeout(closeNotice, milliseconds);
}

export function closeNotice() {
  put(box);
}

export const closeError = () => box.querySelector(".error")?.remove();

export const notice = (text, action) =>
  show("", action ? LONG_MS : SHORT_MS, el("span", {}, text), action);

export const noticeError = (error) => show("error", LONG_MS, capitalised(error.message));
