"""torch, imported on first use, so that the window and `--help` need not wait a second for it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["torch"]


class _LazyTorch:
    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(import_module("torch"), name))
        return found


if TYPE_CHECKING:
    import torch
else:
    torch = _LazyTorch()
