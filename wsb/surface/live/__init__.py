"""Live surfaces: the tools of a Builder's own MCP server, which runs in a sandbox at question time."""
