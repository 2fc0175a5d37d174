"""The model of a result, put to work."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from torch import Tensor

from asymmetry.engine.audit.invariance import measured_invariance
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.core.errors import Caution, InputError, suggestion
from asymmetry.engine.core.memory import is_out_of_memory
from asymmetry.engine.learners.features.cache import FeatureCache
from asymmetry.engine.learners.features.weights import Pretrained
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.results.result import Result
from asymmetry.engine.symmetries.kind import Context, bind, refuse_code

MISFITS = (LookupError, RuntimeError, TypeError, AttributeError, ValueError)
UNFINISHED = (
    "{} is from a run that did not finish. Its model is the best so far, and may be undertrained or ignore "
    "the wrong symmetries. `asymmetry resume` finishes it."
)


def load_model(
    result: Result, *, device: str = "cpu", allow_code: bool = False, plain: bool = False
) -> InvariantModel:
    """Needs neither the data nor the Python files. `allow_code` consents to the code in the result, and
    `plain` gives the plain model that the model was compared with."""
    model = _restored(result, device, allow_code, plain, {})
    if result.status != "finished":
        warnings.warn(UNFINISHED.format(result.path or "The result"), Caution, stacklevel=2)
    return model


def load_twin(
    result: Result, *, device: str = "cpu", allow_code: bool = False, plain: bool = False
) -> InvariantModel:
    """The same model, as fitted without the validation examples."""
    twin = result.twins.get("baseline" if plain and result.baseline else "model", {})
    return _restored(result, device, allow_code, plain, twin)


def _restored(
    result: Result, device: str, allow_code: bool, plain: bool, changed: Mapping[str, NDArray[Any]]
) -> InvariantModel:
    where = result.path or "The result"
    if result.audit:
        raise InputError(f"{where} is an audit, and holds no model. Name the result of a run.")
    if result.model is None or result.started is None:
        raise InputError(
            f"{where} holds no model: its run ended before any hypothesis was scored. Run it again."
        )
    if plain and not has_plain_network(result):
        raise InputError(
            f"{where} holds no plain model: it is unfinished, or from an earlier version. Run it again."
        )
    spec, weights = (
        (result.baseline, result.baseline_weights)
        if plain and result.baseline
        else (result.model, result.weights)
    )
    sources = {Path(file): source for file, source in result.code.items()}
    schema, code_of = result.started.data, sources.__getitem__ if allow_code else refuse_code

    def model_on(place: str) -> InvariantModel:
        context = Context(schema, place, code_of)
        pretrained = (
            Pretrained(result.backbone, place, FeatureCache(CancelToken())) if result.backbone else None
        )
        space = HypothesisSpace(bind(result.experiment.symmetry, context), context, pretrained)
        return space.restored(spec, {**weights, **changed}).to(place).eval()

    trouble = ""
    if (chosen := choose_device(device)) != "cpu":
        try:
            return model_on(chosen)
        except MISFITS as error:  # Only the CPU can tell whether the file is at fault.
            trouble = (
                "it is full" if is_out_of_memory(error) else str(error).partition("\n")[0] or "it failed"
            )
    try:
        model = model_on("cpu")
    except MISFITS as error:
        if is_out_of_memory(error):
            raise InputError(f"There is too little memory to load {where}. Close other programs.") from error
        raise InputError(
            f"{where} is damaged: its model does not fit its experiment. Run it again."
        ) from error
    if trouble:
        refusal = f"The device {chosen} cannot take the model ({trouble})."
        if device != "auto":
            raise InputError(f"{refusal} Close the other programs that use it, or choose auto or cpu.")
        warnings.warn(f"{refusal} The CPU is used in its place.", Caution, stacklevel=3)
    return model


def has_plain_network(result: Result) -> bool:
    """It may be the model itself."""
    finished = result.finished if result.status == "finished" else None
    return bool(
        result.baseline
        or (finished and not (finished.ignored or finished.hedged) and finished.method in (None, "erm"))
    )


def invariance_error(
    model: InvariantModel,
    x: NDArray[Any] | Tensor,
    symmetries: Iterable[str] | None = None,
    *,
    trials: int = 4,
    seed: int = 0,
    cancel: CancelToken | None = None,
) -> float | None:
    """The largest total variation distance, 0 to 1, between predictions for `x` and for equivalent examples.
    For a numeric label it is the largest difference, in standard deviations of the label.

    `symmetries` names those whose join is tried; by default, all that the model ignores. The result is None
    where no other equivalent example was found, which can happen with properties.
    """
    known = model.hypothesis.symmetries
    names = (
        [name for name in known if name not in model.hypothesis.spec.edges]
        if symmetries is None
        else [*symmetries]
    )
    for name in set(names) - set(known):
        raise InputError(f'The model knows no symmetry "{name}". {suggestion(name, known)}')
    return measured_invariance(model, x, names, known, trials=trials, seed=seed, cancel=cancel)
