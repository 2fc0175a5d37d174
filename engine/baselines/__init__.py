"""Invariant risk minimisation and its peers, and their comparison."""
