"""Examples that repeat others, which must not stand on both sides of a split."""
