"""One record for each kind of data."""
