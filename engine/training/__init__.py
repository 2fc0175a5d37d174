"""What the search and the baselines share: the split data, the schedules, and the journal of fits."""
