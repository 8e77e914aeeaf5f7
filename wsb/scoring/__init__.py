"""Scores, judges and statistics."""
