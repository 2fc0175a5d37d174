"""What can be fitted: features of a view, learners, and the invariant model around them."""
