"""Generate questions for a unit, and audit the gold that it has."""
