"""The Model Context Protocol: six tools, the protocol around them, and its stdio transport."""
