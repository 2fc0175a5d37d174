"""The `asymmetry` command, with a module for each of its commands."""

from asymmetry.engine.cli.arguments import main

__all__ = ["main"]
