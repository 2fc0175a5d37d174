"""The user's own model, from a file or from Python, as a predictor of our examples."""
