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

show() {
  printf '\n$ ai-context'
  for word in "$@"; do
    case $word in *' '*) printf ' "%s"' "$word" ;; *) printf ' %s' "$word" ;; esac
  done
  printf '\n'
  "${program[@]}" "$@" --text 2>&1
}

"${program[@]}" enable claude codex --apply > /dev/null 2>&1
mkdir -p shop/.git && cd shop
echo '- Never edit the generated files in `api/gen/`.' > CLAUDE.md
printf 'In the repository, CLAUDE.md says\n  %s\n\n' "$(cat CLAUDE.md)"
folder=$("$python" -c 'import json, os; print(json.dumps(os.getcwd()))')

# A conversation as Claude Code records it, and the calls that its hooks and Codex's make.
prompt="Add a CSV export. From now on, name migrations after their ticket."
reply="The CSV writer uses semicolons, as the bank wants. Quoting is still to do."
row() { printf '{"type": "%s", "cwd": %s, "message": {"content": [%s]}}\n' "$1" "$folder" "$2"; }
call() { row assistant "{\"type\": \"tool_use\", \"id\": \"$1\", \"name\": \"$2\", \"input\": $3}"; }
fails() { row user "{\"type\": \"tool_result\", \"tool_use_id\": \"$1\", \"is_error\": true, \"content\": \"$2\"}"; }
{
  row user "{\"type\": \"text\", \"text\": \"$prompt\"}"
  call 1 Write '{"file_path": "export.py"}'
  call 2 Bash '{"command": "python export.py"}'
  fails 2 "KeyError: 'DATABASE_URL'"
  call 3 Bash '{"command": "dotenv run python export.py"}'
  call 4 Bash '{"command": "pytest"}'
  fails 4 "ValueError: a comma is not quoted"
  row assistant "{\"type\": \"text\", \"text\": \"$reply\"}"
} > chat.jsonl
printf 'In Claude Code\n  you:    %s\n  Claude: %s\n' "$prompt" "$reply"
"${program[@]}" capture chat.jsonl > /dev/null

show remember "Orders live in Postgres at postgres://shop:hunter22@db.invalid/shop"

told() {
  "${program[@]}" hook "$1" --tool codex |
    "$python" -c 'import json, sys; print(json.load(sys.stdin)["hookSpecificOutput"]["additionalContext"])'
}

printf '\nWhat Codex is told when it next starts in that repository\n'
echo "{\"cwd\": $folder}" | told start

printf '\nWhat Codex is told when it meets an error that Claude Code got past\n'
told tool <<JSON
{"cwd": $folder, "tool_input": {"command": "python seed.py"}, "tool_response": "KeyError: 'DATABASE_URL'"}
JSON

rm chat.jsonl # as the tools do after some weeks
show conversations search "why semicolons"
show search "which database holds the orders" --ranked

# The fact that was captured above, for colleagues. Committing the file is left to you.
id=$("${program[@]}" search migrations --json |
  "$python" -c 'import json, sys; print(json.load(sys.stdin)["results"][0]["id"])')
show share "$id" --apply | sed "s|^+++ .*/shop/|+++ |"
