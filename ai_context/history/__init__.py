"""The hub over time and across machines: snapshots, restores, remote merges and purges."""
