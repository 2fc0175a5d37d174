"""The audit of the user's own model."""
