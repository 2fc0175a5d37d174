"""Icons and example experiments."""
