// Every button and form acts through here: one action at a time, and each of them once.

import { LOGGED_OUT } from "./api.js";
import { el, put } from "./dom.js";
import { rescueFocus } from "./focus.js";
import { closeError, noticeError } from "./notice.js";
import { capitalised } from "./words.js";

export async function act(action, report = noticeError) {
  if (document.body.classList.contains("working")) return;
  document.body.classList.add("working");
  closeError();
  try {
    await action();
  } catch (error) {
    if (error.status !== LOGGED_OUT) report(error); // the login form says that
  } finally {
    document.body.classList.remove("working");
    rescueFocus();
  }
}

export const button = (label, action, kind = "quiet") =>
  el("button", { type: "button", class: kind, onclick: () => act(action) }, label);

// `submit` is given the form's values. What goes wrong is shown in the form, which stays filled.
export function form(attributes, submit, ...children) {
  const problem = el("p", { class: "problem", role: "alert" });
  const onsubmit = (event) => {
    event.preventDefault();
    put(problem);
    act(() => submit(valuesOf(event.target)), (error) => put(problem, capitalised(error.message)));
  };
  return el("form", { ...attributes, onsubmit }, children, problem);
}

export const valuesOf = (source) => Object.fromEntries(new FormData(source));

// An action may be over before the second click of a double click, which would then land on
// whatever has moved under the pointer. A key that is held down would do the same.
function ignoreRepeat(event) {
  const isRepeat = event.detail > 1 || (event.repeat && event.key === "Enter");
  if (isRepeat && event.target.closest("button")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("click", ignoreRepeat, { capture: true });
addEventListener("keydown", ignoreRepeat, { capture: true });
