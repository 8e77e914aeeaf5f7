"""From rows of text to cleaned, typed tables."""
