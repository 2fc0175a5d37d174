"""Series that were kept with one row a moment, and the windows that are cut from long ones."""
