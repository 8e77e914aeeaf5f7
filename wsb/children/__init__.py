"""Child processes with limits on time and memory, for code that parses untrusted files."""
