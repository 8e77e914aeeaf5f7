"""Read-only tools over a Builder's artifacts."""
