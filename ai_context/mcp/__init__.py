"""The Model Context Protocol: the tools, the protocol around them, and its stdio transport."""
