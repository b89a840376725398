"""Reading conversations for what is worth keeping: lasting statements, and where work stopped."""
