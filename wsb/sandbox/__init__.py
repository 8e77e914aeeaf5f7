"""Run one command in isolation."""
