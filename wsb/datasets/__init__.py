"""Bring units and questions in."""
