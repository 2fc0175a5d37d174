"""Sound files as examples, and what they look like."""
