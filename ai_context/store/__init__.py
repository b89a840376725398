"""What is on disk and how it changes. Knows nothing of search."""
