"""Asks the agent, which understands a prompt better than we do, to store what may last in it."""

import re

from ai_context.util import sentences

TEXT = (
    "ai-context: if this prompt states a lasting rule, preference or fact, store it as one"
    " sentence, with the store tool or `ai-context remember`. Otherwise ignore this."
)
# Words with which people lay down a rule, refuse something, or say how things are done here.
_CUES = (
    r"\b(?:always|never|ever|must|remember|reminder|from now on|going forward|in mind|fyi"
    r"|prefer|rather|instead|avoid|important|careful|everywhere|(?:each|every) time|rules?"
    r"|conventions?|decided|decisions?|(?:i|already) (?:told|said)|stop \w+ing"
    r"|(?:don'?t|do not)(?! (?:see|know|think|understand|have|get)\b)|should(?: not|n'?t)|no need"
    r"|we(?:'re| are| were)? (?:\w+ )?us(?:e|ing)|i(?:'m| am) (?:\w+ )?(?:using|running)"
    r"|use \S+,? not)\b|(?:claude|agents)\.md"
)
_CHINESE_CUES = """记住 记得 以后 今后 每次 总是 一律 必须 不要 别再 不用 禁止 统一 习惯 喜欢
    我们用""".split()


def for_prompt(prompt: str) -> str:
    typed = " ".join(sentences.lines(prompt)).lower().replace("’", "'")
    has_cue = re.search(_CUES, typed) or any(cue in typed for cue in _CHINESE_CUES)
    return TEXT if has_cue else ""
