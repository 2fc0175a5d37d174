"""The engine, which imports no Qt. Its public names are those of `asymmetry.engine.api`."""
