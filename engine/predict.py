"""The model of a result, put to work."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from asymmetry.engine.device import choose_device
from asymmetry.engine.errors import InputError
from asymmetry.engine.models.backbone import Backbone
from asymmetry.engine.models.invariant import InvariantModel, ModelClass
from asymmetry.engine.results.result import Result
from asymmetry.engine.symmetries.kind import Context, bind, refuse_code
from asymmetry.engine.training.evaluate import logits_of, standard_amounts


def load_model(
    result: Result, *, device: str = "cpu", allow_code: bool = False, plain: bool = False
) -> InvariantModel:
    """Needs neither the data nor the Python files. `allow_code` consents to the code in the result, and
    `plain` gives the plain network that the model was compared with."""
    where = result.path or "The result"
    if result.model is None or result.started is None:
        raise InputError(f"{where} holds no model: its run ended before any class was scored. Run it again.")
    if plain and not has_plain_network(result):
        raise InputError(
            f"{where} holds no plain network: it is unfinished, or from an earlier version. Run it again."
        )
    spec, weights = (
        (result.baseline, result.baseline_weights)
        if plain and result.baseline
        else (result.model, result.weights)
    )
    sources = {Path(file): source for file, source in result.code.items()}
    context = Context(
        result.started.data, choose_device(device), sources.__getitem__ if allow_code else refuse_code
    )
    try:
        backbone = Backbone(result.backbone, context.device) if result.backbone else None
        model_class = ModelClass(spec, bind(result.experiment.symmetry, context), context.schema, backbone)
        network = model_class.new_network(seed=0)
        network.load_state_dict({name: torch.as_tensor(array) for name, array in weights.items()})
    except (LookupError, RuntimeError, TypeError, AttributeError) as error:
        raise InputError(
            f"{where} is damaged: its model does not fit its experiment. Run it again."
        ) from error
    return InvariantModel(model_class, network).to(context.device).eval()


def has_plain_network(result: Result) -> bool:
    """It may be the model itself."""
    finished = result.finished if result.status == "finished" else None
    return bool(result.baseline or (finished and not finished.ignored and finished.method in (None, "erm")))


def probabilities(model: InvariantModel, x: NDArray[Any]) -> NDArray[np.float32]:
    """A row for each prepared example, and a column for each of the schema's classes."""
    if model.model_class.schema.amount:
        raise InputError("This model's label is a number, which has no probabilities. Call amounts().")
    return _outputs(model, x).softmax(dim=1).cpu().numpy()


def amounts(model: InvariantModel, x: NDArray[Any]) -> NDArray[np.float64]:
    """The predicted value of a numeric label, for each prepared example."""
    if (amount := model.model_class.schema.amount) is None:
        raise InputError("This model's label is a class, which has no amount. Call probabilities().")
    standardised = standard_amounts(_outputs(model, x), amount).cpu().numpy().astype(np.float64)
    return amount.centre + amount.scale * standardised


def _outputs(model: InvariantModel, x: NDArray[Any]) -> torch.Tensor:
    shape = model.model_class.schema.shape
    if x.shape[1:] != shape or not len(x):
        raise InputError(
            f"The examples have the shape {x.shape}. The model needs one or more of shape {shape}."
        )
    return logits_of(model, torch.as_tensor(np.ascontiguousarray(x)))
