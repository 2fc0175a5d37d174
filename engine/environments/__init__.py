"""Where examples were recorded: what knowing that would add, and methods that learn across environments."""
