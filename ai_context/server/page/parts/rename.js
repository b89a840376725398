// Renames an entity or a project, and says beforehand if that merges it into another.

import { address, entityAddress } from "../base/address.js";
import { post } from "../base/api.js";
import { field } from "../base/controls.js";
import { askInDialog, closeDialog } from "../base/dialog.js";
import { el, put } from "../base/dom.js";
import { latestOnly } from "../base/latest.js";
import { capitalised, plural } from "../base/words.js";
import { renameInDraft } from "./adder.js";
import { announce, refresh } from "./changes.js";
import { entityInput, projectInput } from "./fields.js";

const TYPING_PAUSE_MS = 250;

function askForName({ path, about, which, old, name, addressOf }) {
  const confirm = el("button", {}, "Rename");
  const preview = el("p", { "aria-live": "polite" }, "A name that is in use merges the two.");
  const send = (apply) => post(path, { ...which, name: name.value.trim(), apply });
  let foreseen = null;
  let timer;

  const showPreview = latestOnly(() => send(false), (answer) => {
    foreseen = answer;
    const what = plural(answer.count, "fact or link", "facts and links");
    put(confirm, answer.merged ? "Merge" : "Rename");
    put(preview, answer.merged
      ? `${answer.name} exists already, and ${what} will join it.`
      : `${capitalised(what)} will be filed under ${answer.name}.`);
  }, (error) => put(preview, capitalised(error.message)));

  async function rename() {
    if (!foreseen?.merged && (await send(false)).merged) return showPreview(); // never merge unannounced
    clearTimeout(timer);
    const answer = await send(true);
    const [before, after] = [location.hash, addressOf(answer.name)];
    const goBack = () => (location.hash === after ? location.replace(before) : refresh());
    renameInDraft(about, old, answer.name);
    closeDialog();
    location.replace(after);
    return announce(answer, `${answer.merged ? "Merged into" : "Renamed to"} ${answer.name}.`, goBack);
  }

  name.required = true;
  name.addEventListener("input", () => {
    foreseen = null;
    clearTimeout(timer);
    timer = setTimeout(showPreview, TYPING_PAUSE_MS);
  });
  askInDialog(`Rename or merge ${old}`, confirm, rename, field("New name", name), preview);
  name.select();
}

export const renameEntity = (entity, project) =>
  askForName({
    path: "entities/rename",
    about: "entity",
    which: { entity, project },
    old: entity,
    name: entityInput("name", entity),
    addressOf: (name) => entityAddress(name, project),
  });

export const renameProject = (project) =>
  askForName({
    path: "projects/rename",
    about: "project",
    which: { project },
    old: project,
    name: projectInput("name", project),
    addressOf: (name) => address("facts", { project: name }),
  });
