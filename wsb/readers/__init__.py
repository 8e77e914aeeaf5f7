"""One raw file to passages and tables."""
