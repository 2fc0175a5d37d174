"""One module for each form of file, with `read(path, reading) -> Batch`, registered in `formats`."""
