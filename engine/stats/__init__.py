"""Intervals, tests and the verdict rules, on plain arrays."""
