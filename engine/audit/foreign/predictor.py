"""A foreign model behind its preprocessing, so that transformations act on the raw examples."""

import time

import torch
from torch import Tensor

from asymmetry.engine.audit.foreign.inputs import Preprocessing, implied_by_shape
from asymmetry.engine.audit.foreign.model import ForeignModel
from asymmetry.engine.audit.foreign.outputs import Postprocessing, as_scores
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import dimensions
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import MOST_IN_A_BATCH, VALUES_IN_A_BATCH, as_float
from asymmetry.engine.spec.audit_settings import AuditSettings
from asymmetry.engine.spec.experiment_file import validated

CHECKED = {"pixels", "mean", "std", "order"}
"""Unless the user has stated one of these, a file that declares its scaling is believed."""


class ForeignPredictor:
    """What the user has stated overrules what the model declares. `sample` is some real examples."""

    device = torch.device("cpu")

    def __init__(self, model: ForeignModel, schema: Schema, stated: AuditSettings, sample: Tensor) -> None:
        self.model, self.schema, self.seconds = model, schema, 0.0
        self.settings = validated(
            AuditSettings, implied_by_shape(model, schema) | model.declared | stated.stated
        )
        self.is_as_declared = "pixels" in model.declared and not CHECKED & set(stated.stated)
        self.before = Preprocessing(model, schema, self.settings)
        values = torch.Size(self.before.shape).numel()
        self._at_once = model.batch or min(MOST_IN_A_BATCH, max(2, VALUES_IN_A_BATCH // values))
        self.after = Postprocessing(self._scores(sample, None), schema.classes, self.settings)

    def predict(self, x: Tensor, cancel: CancelToken | None = None) -> Tensor:
        logits: Tensor = self.after(self._scores(x, cancel))
        return logits

    def _scores(self, x: Tensor, cancel: CancelToken | None) -> Tensor:
        scores = []
        for part in torch.split(x.cpu(), self._at_once):
            if cancel:
                cancel.check()
            # A program that was exported for any number of examples may still refuse a single one.
            size = self.model.batch or max(2, len(part))
            filled = part if len(part) == size else part[torch.arange(size) % len(part)]
            scores.append(self._called(self.before(as_float(filled)))[: len(part)])
        return torch.cat(scores)

    def _called(self, inputs: Tensor) -> Tensor:
        began = time.perf_counter()
        try:
            with torch.no_grad():
                outputs = self.model.call(inputs)
        except Exception as error:  # It is the user's code, and may raise anything.
            reason = str(error).strip().partition("\n")[0][:300]
            raise InputError(
                f"{self.model.name} failed on a batch of {dimensions(inputs.shape)} ({type(error).__name__}: "
                f"{reason}). Say under [audit] what it takes: size, order or channels_last."
            ) from error
        self.seconds += time.perf_counter() - began
        try:
            return as_scores(outputs, len(inputs), self.settings.classes or self.schema.classes)
        except InputError as error:
            raise InputError(f"{self.model.name}: {error}") from None
