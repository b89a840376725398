"""Reads the Markdown of rule files as people write it, and splits it into rules."""
