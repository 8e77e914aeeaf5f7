"""Answer a question from a surface."""
