"""The tabs on the right of the window."""
