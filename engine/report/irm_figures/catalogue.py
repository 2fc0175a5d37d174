"""The figures by name. Their code, which needs scipy, is imported on demand."""

from collections.abc import Callable
from importlib import import_module

from asymmetry.engine.report.figure import Figure, Request

TITLES = {
    "regressions": "Example 1: three regressions",
    "penalties": "Figure 1: the penalties' landscapes",
    "ellipsoids": "Figure 2: where the ellipsoids meet",
    "chain": "Figure 4: the chain model",
}


def compute(name: str, request: Request) -> Figure:
    make: Callable[[Request], Figure] = import_module(f"asymmetry.engine.report.irm_figures.{name}").figure
    return make(request)
