"""The experiment, its file, and the events of a run."""
