"""A study: independent runs over seeds, settings and methods, here or on a cluster."""
