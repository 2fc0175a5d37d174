"""Scores, and the search over edges to the label."""
