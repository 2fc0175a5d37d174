"""The four steps on the left of the window."""
