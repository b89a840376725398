// Numbers, dates and places as the page writes them.

export const number = (count) => count.toLocaleString("en");

export const plural = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

export const day = (time) =>
  new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export const minute = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());

export const scope = (project) => project || "global";

// A message of the server's, which has neither a capital nor a full stop.
export const sentence = (text) => `${capitalised(text)}.`;
