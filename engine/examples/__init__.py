"""The built-in examples and the generators of their data."""
