"""The steps and tabs of the window."""
