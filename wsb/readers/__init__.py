"""Read raw files into passages and tables."""
