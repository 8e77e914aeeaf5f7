"""Explore, freeze, release the checklist and score, entity by entity."""
