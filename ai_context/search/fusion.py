"""One order, and one relevance, from a hit's words and from its meaning."""

from ai_context.fact import Hit

_SHARE, _UNSPACED_SHARE = 0.5, 0.35  # of the model in the score; character pairs beat it in Chinese
_CLOSENESS_AT_BAR = 0.55


def fused(
    query: str, hits: list[Hit], cosines: dict[str, float], lowest: float, trust: float
) -> list[Hit]:
    """Best first. `lowest` is what this model gives an unrelated text; `trust` is from 0 to 1."""
    unspaced = sum(char >= "぀" for char in query) > len(query) / 4
    share = _UNSPACED_SHARE if unspaced else _SHARE
    best_words = max((hit.score or 0 for hit in hits), default=0) or 1
    lowest = min([lowest, *cosines.values()])
    span = max(cosines.values(), default=0) - lowest
    ranked = []
    for hit in hits:
        words, relevance = (hit.score or 0) / best_words, hit.relevance or 0
        if (cosine := cosines.get(hit.fact.id)) is None:
            meaning, why = words, "no vector yet, so words count twice"
        else:
            meaning = (cosine - lowest) / span if span > 0 else 1
            why = f"meaning {meaning:.2f} x{share} (cosine {cosine:.2f})"
            closeness = (cosine - max(lowest, 0)) / max(1 - max(lowest, 0), 1e-6)
            strength = (max(closeness, 0) * trust / _CLOSENESS_AT_BAR) ** 4
            relevance = max(relevance, round(strength / (1 + strength), 3))
        score = round((1 - share) * words + share * meaning, 4)
        reasons = (*hit.why, f"words {words:.2f} x{1 - share:g}", why)
        ranked.append(hit._replace(score=score, relevance=relevance, why=reasons))
    return sorted(ranked, key=lambda hit: (hit.score, hit.fact.created), reverse=True)
