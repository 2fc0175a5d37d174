"""What a run found, and its HDF5 file."""
