"""A Worker that someone else wrote. It runs in a sandbox, and the host serves and records its calls."""
