"""Turning rows of cells into examples, whichever file they came from."""
