"""Staged workflows: their files, the Worker that runs them, and the Builder for their model stage."""
