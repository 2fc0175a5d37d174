"""Errors, cancelling, files and devices, which every other layer uses."""
