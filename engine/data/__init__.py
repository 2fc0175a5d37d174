"""Reading, describing and splitting data."""
