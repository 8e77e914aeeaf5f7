"""Words, cues and values, and a question taken apart by them."""
