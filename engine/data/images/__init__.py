"""Turning image files and arrays of pixels into examples."""
