"""Every change to a file outside the hub: planned, previewed, applied and undone in one way."""
