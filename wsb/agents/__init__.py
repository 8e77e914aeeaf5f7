"""The tool-calling loop, and the `python` tool."""
