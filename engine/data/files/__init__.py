"""Data with a file for each example. `read.py` has the steps, which images, sounds and recordings share."""
