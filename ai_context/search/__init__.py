"""Finding facts. Knows facts, but not where or how they are kept."""
