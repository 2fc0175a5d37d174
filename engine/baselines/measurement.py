"""A finished model, measured for the comparison."""

from typing import Any

from torch import Tensor

from asymmetry.engine.baselines.selection import shift_of
from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.tensors import Labelled, as_array
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.spec.events import Curve
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.curves import curves_of, output_and_outcome
from asymmetry.engine.training.assessment import Assessment


def measured_in_full(assessed: Assessment) -> dict[str, Any]:
    """The fields of a Compared event that judge the model."""
    assert assessed.validation is not None
    schema, (outputs, examples) = assessed.problem.data.schema, assessed.validation
    by_environment = map(examples.rows_in, range(len(assessed.problem.data.environments)))
    parts = [(outputs[rows], examples.labels_of(rows)) if len(rows) else None for rows in by_environment]
    parts += [assessed.test] if assessed.test else []
    return {
        "overall": assessed.metrics,
        "figures": [metric(*part, schema) if part else None for part in parts],
        "curves": [
            Curve(h=tuple(h), y=tuple(y))
            for h, y in curves_of([_points(*part, schema) if part else None for part in parts])
        ],
        "shift": shift_of(assessed),
        "coefficients": _coefficients(assessed.model),
    }


def _points(outputs: Tensor, examples: Labelled, schema: Schema) -> tuple[Floats, Floats]:
    if schema.amount is None or examples.values is None:
        return output_and_outcome(as_array(outputs), as_array(examples.y))
    h, y = (
        schema.amount.centre + schema.amount.scale * as_array(each)
        for each in (outputs[:, 0], examples.values)
    )
    return h, y


def _coefficients(model: InvariantModel) -> dict[str, float]:
    schema = model.schema
    if not (schema.amount and schema.columns):
        return {}
    return {
        schema.columns[at].name: slope * schema.amount.scale
        for at, slope in model.classifier.slopes().items()
    }
