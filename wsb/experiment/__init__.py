"""The experiment loop: try changes to a workflow one at a time, and keep those that help."""
