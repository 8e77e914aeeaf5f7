"""Checks of gold answers against the raw files. They flag, and change no score."""
