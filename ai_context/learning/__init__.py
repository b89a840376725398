"""Has a model read conversations for what lasts, and checks its answer against their words."""
