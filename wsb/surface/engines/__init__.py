"""Parsers of untrusted artifacts, and the child processes that they run in."""
