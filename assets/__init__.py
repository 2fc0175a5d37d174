"""Icons, example experiments, and the parts of the exported script."""
