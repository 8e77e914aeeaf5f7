"""The engines, which parse and query untrusted artifacts in child processes."""
