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
  "${program[@]}" "$@" --text
}

show remember "Prefers pytest over unittest" --tool claude --type preference
show remember "Payments use Stripe API v2, no v1 callbacks" --tool claude --entity payment
show remember "Orders live in Postgres at postgres://shop:hunter22@db.invalid/shop" --tool codex --entity infra
show sync
show search stripe
show search "which database holds the orders" --semantic
show context
show enable claude codex --apply
show disable --apply
