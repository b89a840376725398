// What the list of conversations and the page of one have in common.

import { dotted, minute, plural, scope } from "../base/words.js";

// The learner's title, if it has written one, or else the start of the first prompt.
export const titleOf = ({ title, summary }) => (summary?.is_learned && summary.title) || title || "Untitled";

export const aboutConversation = ({ tool, project, branch, endedAt, turnCount }) =>
  dotted(tool, scope(project), branch, minute(endedAt), plural(turnCount, "turn"));
