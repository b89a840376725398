"""Work that keeps a hub in order without anyone asking."""
