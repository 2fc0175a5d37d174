"""The augmentations that a result's verdicts allow: as data, as a function, and as code."""
