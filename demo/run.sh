#!/usr/bin/env bash
# The main job, in a temporary hub and a temporary home. Needs only Python 3.11 or later.
# Set AI_CONTEXT to the path of an installed ai-context to try that instead of this checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
for python in python3 python; do
  python=$("$python" -c 'import sys; print(sys.executable)' 2>/dev/null) && break
done
scratch=$(mktemp -d)
trap 'cd /; rm -rf "$scratch"' EXIT
cd "$scratch"
export HOME=$scratch USERPROFILE=$scratch
unset AI_CONTEXT_ROOT CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME COPILOT_HOME XDG_CONFIG_HOME

program=("$python" "$checkout/ai_context")
[ -z "${AI_CONTEXT:-}" ] || program=("$AI_CONTEXT")

"${program[@]}" enable claude codex --apply > /dev/null 2>&1
mkdir -p shop/.git && cd shop
folder=$("$python" -c 'import json, os; print(json.dumps(os.getcwd()))')

# A conversation as Claude Code records it.
row() {
  printf '{"type": "%s", "sessionId": "first", "cwd": %s, "message": {"content": [{"type": "text", "text": "%s"}]}}\n' \
    "$1" "$folder" "$2" >> chat.jsonl
  printf '  %-7s %s\n' "$3" "$2"
}
echo "In Claude Code"
row user "Why does the bank reject our CSV export?" you:
row assistant "The bank's parser wants semicolons and Latin-1. The commas in amounts were not the cause." Claude:
row user "Thanks. Remember that we never amend commits." you:
"${program[@]}" capture chat.jsonl > /dev/null
rm chat.jsonl # as the tools do after some weeks
# The learner, or an agent over MCP, can do the same.
echo '  $ ai-context edit ID --stop "git commit --amend"'
id=$("${program[@]}" search amend --json |
  "$python" -c 'import json, sys; print(json.load(sys.stdin)["results"][0]["id"])')
"${program[@]}" edit "$id" --stop "git commit --amend" > /dev/null 2>&1

# Calls one of Codex's hooks as Codex would, and prints what its model is told.
told() {
  echo "{\"session_id\": \"second\", \"cwd\": $folder$2}" | "${program[@]}" hook "$1" --tool codex |
    "$python" -c '
import json, sys, textwrap
answer = json.load(sys.stdin)["hookSpecificOutput"]
for line in (answer.get("additionalContext") or answer["permissionDecisionReason"]).splitlines():
    print(textwrap.fill(line, 100, initial_indent="  | ", subsequent_indent="  |   "))'
}
printf '\nLater, Codex starts in that repository, and is told\n'
told start ""
prompt="The bank rejects the CSV export for refunds too."
printf '\nYou ask "%s", and it is told\n' "$prompt"
told prompt ", \"prompt\": \"$prompt\""
printf '\nIt tries `git commit --amend -m refunds`, and is stopped\n'
told before ', "tool_name": "Bash", "tool_input": {"command": "git commit --amend -m refunds"}'
