"""What a figure is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from asymmetry.engine.cancel import CancelToken


@dataclass(frozen=True)
class Series:
    """Series of one `name` share a colour, and NaN leaves a gap."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "dashes", "points", "marked line", "bars", "striped bars"] = "line"


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    y_range: tuple[float, float] | None = None
    x_range: tuple[float, float] | None = None
    log_x: bool = False
    log_y: bool = False
    percent: bool = False
    """Whether y is a share."""
    categories: tuple[str, ...] = ()
    """Where given, x counts these from 0."""


@dataclass(frozen=True)
class Figure:
    caption: str
    panels: tuple[Panel, ...]


@dataclass(frozen=True)
class Request:
    seed: int
    progress: Callable[[float], None]
    cancel: CancelToken
