"""The figures of Arjovsky and others, computed afresh."""
