"""Import workspaces and their questions as units."""
