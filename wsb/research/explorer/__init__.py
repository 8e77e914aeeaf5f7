"""A model that explores tables with no question, and what is kept of its work."""
