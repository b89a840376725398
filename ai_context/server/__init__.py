"""`serve`: the hub over HTTP, as MCP for agents and as a web page for people."""
