// Draws a reply's Markdown. Only nodes are built, and a link is shown but cannot be followed.

import { el } from "./dom.js";

// These stand around a match while the text is parsed. The server lets no control character through.
const [START, END] = ["\x01", "\x02"];
const FENCE = /^([ \t]*)(`{3,}(?=[^`]*$)|~{3,})(.*)/;
const HEADING = /^#{1,6}\s+(.*)/;
const ITEM = /^(\s*)([-*+]|\x01?\d+\x02?[.)])\s+(.*)/;
const QUOTE = /^>\s?(.*)/;
const RULE = /^\s*([-*_]\s*){3,}$/;
const ROW = /^\s*\|.*\|\s*$/;
const UNDER_THE_HEAD = /^[\s|:-]+$/;
// Each has a bounded length, or a long line of unpaired marks would take too long.
const SPAN = new RegExp([
  /(?<!`)(`{1,3})([^`].{0,500}?)\1(?!`)/,
  /\*\*(\S(?:.{0,500}?\S)?)\*\*/,
  /(?<![\w*/.])\*([^\s*/.](?:[^*]{0,200}[^\s*/])?)\*(?![\w*])/,
  /(?<![\w\]])\[([^\]]{1,200})\]\(([^\s)]{1,500})\)/,
].map((one) => one.source).join("|"), "g");

// The server splits a text so that every second piece matches the query.
export const marked = (pieces) => pieces.map((piece, at) => (at % 2 ? el("mark", {}, piece) : piece));

const plain = (text) => marked(text.split(/[\x01\x02]/));

export function spans(text) {
  const nodes = [];
  let end = 0;
  for (const found of text.matchAll(SPAN)) {
    const [whole, , code, bold, stressed, label, target] = found;
    nodes.push(plain(text.slice(end, found.index)),
      code && el("code", {}, plain(code)),
      bold && el("strong", {}, spans(bold)),
      stressed && el("em", {}, spans(stressed)),
      label && [spans(label), el("small", {}, " (", plain(target), ")")]);
    end = found.index + whole.length;
  }
  return [nodes, plain(text.slice(end))];
}

// Removes and returns the first lines that pass a test.
function takeWhile(lines, passes) {
  const end = lines.findIndex((line) => !passes(line));
  return lines.splice(0, end < 0 ? lines.length : end);
}

function codeBlock(lines, [, indent, fence, language]) {
  const closing = new RegExp(`^\\s*${fence}+\\s*$`);
  const code = takeWhile(lines, (line) => !closing.test(line))
    .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
  lines.shift();
  return el("div", { class: "code" }, language && el("small", {}, plain(language)),
    el("pre", {}, el("code", {}, plain(code.join("\n")))));
}

function table(head, rows) {
  const row = (line, cell) =>
    el("tr", {}, line.trim().slice(1, -1).split(/(?<!\\)\|/).map((text) => el(cell, {}, spans(text.trim()))));
  return el("div", { class: "table", tabindex: 0 },
    el("table", {}, row(head, "th"), rows.map((line) => row(line, "td"))));
}

function item([, indent, bullet, text]) {
  return el("p", { class: indent.length > 1 ? "item inner" : "item" },
    el("span", {}, bullet.length > 1 ? plain(bullet) : "•"), el("span", {}, spans(text)));
}

// Takes one block from the start of the lines.
function block(lines) {
  const line = lines.shift();
  if (!line.trim()) return el("div", { class: "gap" });
  if (FENCE.test(line)) return codeBlock(lines, line.match(FENCE));
  if (ROW.test(line) && ROW.test(lines[0] ?? "") && UNDER_THE_HEAD.test(lines[0])) {
    return table(line, takeWhile(lines, (next) => ROW.test(next)).slice(1));
  }
  if (HEADING.test(line)) return el("h3", {}, spans(line.match(HEADING)[1]));
  if (RULE.test(line)) return el("hr");
  if (ITEM.test(line)) return item(line.match(ITEM));
  if (QUOTE.test(line)) return el("blockquote", {}, spans(line.match(QUOTE)[1]));
  return el("p", {}, spans(line));
}

// `pieces` are as for `marked`.
export function markdown(pieces) {
  const lines = pieces.map((piece, at) => (at % 2 ? START + piece + END : piece)).join("").split("\n");
  const blocks = [];
  while (lines.length) blocks.push(block(lines));
  return el("div", { class: "text prose" }, blocks);
}
