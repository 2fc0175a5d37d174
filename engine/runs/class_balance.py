"""What accuracy hides where the classes are uneven."""

from typing import Any

import numpy as np

from asymmetry.engine.data.metrics import balanced_accuracy
from asymmetry.engine.spec.events import Accuracy
from asymmetry.engine.training.assessment import Outputs
from asymmetry.engine.training.splits import Splits

UNEVEN = 1.5
"""The largest class is at least so many times the smallest."""
HeldOut = tuple[Outputs | None, Outputs | None]
"""A model's outputs for the validation and the test examples."""


def class_balance(data: Splits, ours: HeldOut, plain: HeldOut) -> dict[str, Any]:
    """Fields of the Finished event. They describe the examples that the headline's accuracy is from."""
    if data.schema.amount or (shown := ours[1] or ours[0]) is None:
        return {}
    classes = data.schema.classes
    sizes, predicted, trained = (
        np.bincount(each.cpu().numpy(), minlength=len(classes))
        for each in (shown[1].y, shown[0].argmax(dim=1), data.train.y)
    )
    missed = np.flatnonzero((sizes > 0) & (predicted == 0))
    only = int(predicted.argmax())
    is_majority = len(missed) and np.count_nonzero(predicted) == 1 and trained[only] == trained.max()
    return {
        "balanced_accuracy": _balanced(ours),
        "baseline_balanced_accuracy": _balanced(plain),
        "uneven": bool(sizes.max() >= UNEVEN * sizes[sizes > 0].min()),
        "never_predicted": tuple(classes[at] for at in missed),
        "only_majority": classes[only] if is_majority else "",
    }


def _balanced(parts: HeldOut) -> Accuracy:
    validation, test = (balanced_accuracy(*each) if each else None for each in parts)
    return Accuracy(validation=validation, test=test)
