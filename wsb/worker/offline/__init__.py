"""The Worker that needs no model: it links a question to the workspace and runs one general operation."""
