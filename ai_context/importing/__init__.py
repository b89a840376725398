"""Bringing in what the tools already know: instructions, their own memories, and skills."""
