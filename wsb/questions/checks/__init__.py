"""Checks of gold answers against the raw files. They flag questions, and change no score."""
