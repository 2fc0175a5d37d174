"""What any predictor does under transformations."""
