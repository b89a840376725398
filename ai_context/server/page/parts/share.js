// Shows the files that sharing would write into a repository, and then writes them.

import { get } from "../base/api.js";
import { field, select } from "../base/controls.js";
import { askInDialog, tellInDialog } from "../base/dialog.js";
import { el, put } from "../base/dom.js";
import { latestOnly } from "../base/latest.js";
import { capitalised, plural } from "../base/words.js";
import { refresh } from "./changes.js";

const fileView = ({ path, text }) =>
  el("figure", { class: "file" }, el("figcaption", {}, path), el("pre", { tabindex: 0 }, text));

function outcome({ files, known, notices }) {
  const places = Object.values(known);
  const already = `Shared already: ${plural(places.length, "fact")}, in ${[...new Set(places)].join(", ")}.`;
  return [
    notices.map((text) => el("p", { class: "warning-note" }, capitalised(text))),
    files.map(fileView),
    places.length && el("p", {}, already),
  ];
}

// `projects` are those of the chosen facts. `send` calls the server with their ids.
export async function askWhereToShare(projects, send, onShared) {
  const { checkouts } = await get("checkouts");
  if (!checkouts.length) {
    throw new Error("No repository is known here yet. Run “ai-context project init --apply” in one.");
  }
  const likely = checkouts.find(({ project }) => projects.includes(project));
  const options = checkouts.map(({ project, path }) => [path, `${project}: ${path}`]);
  const folder = select("folder", options, likely?.path);
  const confirm = el("button", {}, "Share");
  const preview = el("div", { class: "stack" });
  let foreseen = [];

  const showPreview = latestOnly(
    () => {
      confirm.disabled = true;
      return send({ folder: folder.value });
    },
    (answer) => {
      foreseen = answer.files;
      put(preview, outcome(answer));
      confirm.disabled = !answer.files.length;
    },
    (error) => put(preview, el("p", { class: "problem" }, capitalised(error.message))));

  async function share() {
    const now = await send({ folder: folder.value });
    if (JSON.stringify(now.files) !== JSON.stringify(foreseen)) {
      await showPreview();
      throw new Error("The facts have changed, so nothing was written. Check the files again.");
    }
    const answer = await send({ folder: folder.value, apply: true });
    onShared();
    await refresh();
    tellInDialog(`Shared ${plural(answer.count, "fact")}`,
      el("p", {}, "Commit this to give it to your team, or delete it to take it back."),
      outcome(answer));
  }

  folder.addEventListener("change", showPreview);
  await showPreview();
  askInDialog("Share with the team", confirm, share,
    el("p", {}, "This writes Markdown, for you to commit."),
    field("Repository", folder),
    preview);
}
