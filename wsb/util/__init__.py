"""Plumbing that knows nothing of the protocol: atomic writes, progress, names and sizes."""
