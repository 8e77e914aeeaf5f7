"""The rules for gold whose type was inferred: an answer is right if it says what the person wrote."""
