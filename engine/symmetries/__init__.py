"""Symmetries, their kinds and their joins."""
