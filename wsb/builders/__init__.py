"""Make a surface from a raw workspace."""
