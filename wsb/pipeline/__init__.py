"""The protocol's steps in order, over many units."""
