// Elements are built from nodes and strings, never from markup, so stored text stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), guarded(value));
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return put(node, children);
}

export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const el = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (label, onclick, kind = "quiet") =>
  el("button", { type: "button", class: kind, onclick }, label);

export const field = (label, control) => el("label", {}, el("span", {}, label), control);

export const empty = (text) => el("p", { class: "empty" }, text);

export const plural = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const when = (time, timeStyle) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle });

export const select = (name, label, options, chosen) =>
  el("select", { name, "aria-label": label },
    options.map(([value, text]) => el("option", { value, selected: value === chosen }, text)));

export function form(attributes, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    return submit(Object.fromEntries(new FormData(event.target)), event.target);
  };
  return el("form", { ...attributes, onsubmit }, children);
}

let noticeTimer;

export function notice(text, undo, kind = "") {
  const box = document.getElementById("notice");
  const close = () => put(box);
  const undone = async () => {
    close();
    await undo();
  };
  put(box, el("div", { class: kind }, text, undo && button("Undo", undone, "quiet undo")));
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(close, undo ? 30000 : 6000);
}

export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    notice(error.message.replace(/^./, (first) => first.toUpperCase()), null, "error");
  }
};

export const heading = (title, lead, action) =>
  el("div", { class: "heading" }, el("div", {}, el("h1", {}, title), el("p", {}, lead)), action);
