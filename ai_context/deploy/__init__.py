"""Wiring the hub into AI tools, and taking it out again."""
