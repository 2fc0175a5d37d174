"""The built-in kinds of symmetry."""
