"""One module for each form of file, registered in `formats`."""
