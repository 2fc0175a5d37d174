"""What a run reports as it goes."""

from asymmetry.engine.spec.events import (
    Compared,
    CrossChecked,
    Edges,
    Event,
    Finished,
    FitStarted,
    HypothesisScored,
    Judged,
    MethodName,
    Moved,
    Point,
    Progress,
    Provisional,
    Raced,
    Started,
    SubsetTested,
)

__all__ = [
    "Compared",
    "CrossChecked",
    "Edges",
    "Event",
    "Finished",
    "FitStarted",
    "HypothesisScored",
    "Judged",
    "MethodName",
    "Moved",
    "Point",
    "Progress",
    "Provisional",
    "Raced",
    "Started",
    "SubsetTested",
]
