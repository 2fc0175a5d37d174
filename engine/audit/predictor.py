"""All that an audit may ask of a model, whoever made it."""

from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.metrics import metric, standard_values
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import Labelled, as_array


class Predictor(Protocol):
    @property
    def schema(self) -> Schema: ...

    @property
    def device(self) -> torch.device: ...

    def predict(self, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
        """For any number of prepared examples, on any device: a row of logits for each, on its own device.
        A numeric label has one column instead, in deviations from its mean."""


def metric_of(predictor: Predictor, examples: Labelled, cancel: CancelToken | None = None) -> float:
    return metric(predictor.predict(examples.x, cancel), examples, predictor.schema)


def probabilities(model: Predictor, x: NDArray[Any]) -> NDArray[np.float32]:
    """A row for each prepared example, and a column for each of the schema's classes."""
    if model.schema.amount:
        raise InputError("This model's label is a number, which has no probabilities. Call amounts().")
    return _outputs(model, x).softmax(dim=1).cpu().numpy()


def amounts(model: Predictor, x: NDArray[Any]) -> NDArray[np.float64]:
    """The predicted value of a numeric label, for each prepared example."""
    if (label := model.schema.amount) is None:
        raise InputError("This model's label is a class, not a number. Call probabilities().")
    return label.centre + label.scale * as_array(standard_values(_outputs(model, x), label))


def _outputs(predictor: Predictor, x: NDArray[Any]) -> Tensor:
    shape = predictor.schema.shape
    if x.shape[1:] != shape or not len(x):
        raise InputError(
            f"The examples have the shape {x.shape}. The model needs one or more of shape {shape}."
        )
    return predictor.predict(torch.as_tensor(np.ascontiguousarray(x)))
