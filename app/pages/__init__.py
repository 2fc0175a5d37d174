"""The pages of the window: the start, the experiment, and the history."""
