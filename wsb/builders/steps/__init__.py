"""The steps from which the built-in Builders make a surface."""
