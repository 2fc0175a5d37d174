"""The evidence score for blends, which are cheap enough to be fitted under each hypothesis."""
