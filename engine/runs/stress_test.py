"""The stress test of a result: its two models, as fitted without the validation examples, on those."""

import math

from asymmetry.engine.audit.stress import Stress
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.split import validation_split
from asymmetry.engine.data.tensors import spread_rows
from asymmetry.engine.report.sheets import MODEL, PLAIN
from asymmetry.engine.results.models import load_twin
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.sources import require_same_data, split_as

MOST_EXAMPLES, FEWEST_EXAMPLES, VALUES_AT_A_STOP = 1000, 100, 2**23

NO_TRANSFORMATION = "Its symmetries are no transformations, so there is nothing to turn up."


class StressTest(Stress):
    def __init__(self, result: Result, *, device: str = "cpu", allow_code: bool = False) -> None:
        models = {
            name: load_twin(result, device=device, allow_code=allow_code, plain=name == PLAIN)
            for name in (MODEL, PLAIN)
        }
        super().__init__(models, models[MODEL].hypothesis.symmetries)
        self._result, self._views = result, models[MODEL].hypothesis.spec.join.views

    def held_out(self, dataset: Dataset) -> Examples:
        """Validation examples, which are like those of training. A test set may be shifted already."""
        require_same_data(self._result, dataset)
        experiment, dataset = self._result.experiment, split_as(self._result, dataset)
        grouped = dataset.train.regrouped(self._result.groups)
        in_turn = bool(self._result.started and self._result.started.copies)
        rows = validation_split(grouped, experiment.data.validation, experiment.seed, in_turn=in_turn)[1]
        if not len(rows):
            raise InputError("No example was held out, so there is none to try. Bring more examples.")
        affordable = VALUES_AT_A_STOP // (self._views * math.prod(self.schema.shape))
        return dataset.train.take(
            rows[spread_rows(len(rows), min(MOST_EXAMPLES, max(FEWEST_EXAMPLES, affordable)))]
        )
