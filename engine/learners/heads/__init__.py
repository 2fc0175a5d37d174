"""Learners that are solved, not trained: ridge regression and trees, on fixed features of each view."""
