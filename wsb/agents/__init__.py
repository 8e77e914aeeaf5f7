"""The tool-calling loop, and workflows of such loops."""
