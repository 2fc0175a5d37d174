"""Whole runs and studies, from an experiment to a saved result."""
