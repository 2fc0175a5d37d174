"""The figures of Arjovsky and others, computed. Each is plain data, which the window draws."""
