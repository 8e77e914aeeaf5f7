"""Exact search and paging over text, wherever that text came from."""
