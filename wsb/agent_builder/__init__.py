"""The `agent` Builder: a model tries likely questions on a surface, and mends what it finds."""
