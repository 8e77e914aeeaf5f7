"""Turn rows of text into cleaned, typed tables."""
