"""Decide which tables one view may stack: like headers, no copies, and one measure."""
