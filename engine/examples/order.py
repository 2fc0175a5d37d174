"""What a generator is asked to make."""

from collections.abc import Callable
from dataclasses import dataclass

from asymmetry.engine.core.cancel import CancelToken


@dataclass(frozen=True)
class Order:
    truth: frozenset[str]
    """The factors that the label is to depend on."""
    examples: int | None
    seed: int
    progress: Callable[[float, str], None]
    cancel: CancelToken
