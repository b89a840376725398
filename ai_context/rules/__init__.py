"""Rule files: following those of a checkout, copying the others, and the team's files."""
