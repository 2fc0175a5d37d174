"""What a classifier is shown of each view."""
