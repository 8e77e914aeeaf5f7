"""Three small workspaces and their questions. All of it is fiction, written by a language model."""
