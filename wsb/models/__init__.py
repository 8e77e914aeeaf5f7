"""The chat client and the embedders."""
