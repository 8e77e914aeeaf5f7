"""The folder in which everything is kept: its paths, units, runs, answers and results."""
