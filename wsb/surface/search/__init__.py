"""Rank passages for a query, in the same way for every Builder."""
