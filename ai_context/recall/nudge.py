"""Asks the agent, which understands a prompt better than we do, to store what may last in it."""

from ai_context.home import counters
from ai_context.lasting import clauses, scorer
from ai_context.lasting.levels import LIKELY, WORTH_ASKING

TEXT = (
    "ai-context: if this prompt states a lasting rule, preference or fact, store it as one"
    " sentence, with the store tool or `ai-context remember`. Otherwise ignore this."
)
_SAVED_UP = "nudge"
_PROMPTS_PER_NUDGE = 8
_MOST_SAVED_UP = 3 * _PROMPTS_PER_NUDGE
_FEWEST_BYTES = 25
_MOST_READ = 2000  # characters


def for_prompt(root: str, prompt: str) -> str:
    """Return the request if we are unsure of a prompt, on at most one prompt in eight."""
    saved = counters.get(root, _SAVED_UP)  # prompts that have gone by and not been spent
    earned = min(saved.total + 1, _MOST_SAVED_UP) if saved.time else _PROMPTS_PER_NUDGE
    asks = earned >= _PROMPTS_PER_NUDGE and _is_unsure(prompt)
    left = earned - _PROMPTS_PER_NUDGE if asks else earned
    is_counted = counters.add(root, _SAVED_UP, count=left - saved.total)
    return TEXT if asks and is_counted else ""


def _is_unsure(prompt: str) -> bool:
    if len(prompt.encode(errors="replace")) < _FEWEST_BYTES:
        return False
    typed = (
        one.text for one in clauses.of_prompt(prompt[:_MOST_READ]) if one.text[-1] not in "?？"
    )
    return WORTH_ASKING <= max(map(scorer.chance_that_it_lasts, typed), default=0) < LIKELY
