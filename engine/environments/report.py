"""A finished model, measured for the comparison."""

from typing import Any

from torch import Tensor

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.environments.curves import curves_of, output_and_outcome
from asymmetry.engine.environments.selection import shift_of
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.models.plain import LinearNetwork
from asymmetry.engine.search.costs import Floats
from asymmetry.engine.training.assessment import Assessment
from asymmetry.engine.training.evaluate import figure
from asymmetry.engine.training.tensors import Labelled, as_array


def measured_in_full(assessed: Assessment) -> dict[str, Any]:
    """The fields of a Compared event that judge the model."""
    assert assessed.validation is not None
    schema, (outputs, examples) = assessed.problem.context.schema, assessed.validation
    by_environment = map(examples.rows_in, range(len(assessed.problem.environments)))
    parts = [(outputs[rows], examples.labels_of(rows)) if len(rows) else None for rows in by_environment]
    parts += [assessed.test] if assessed.test else []
    return {
        "overall": assessed.figures,
        "figures": [figure(*part, schema) if part else None for part in parts],
        "curves": curves_of([_points(*part, schema) if part else None for part in parts]),
        "shift": shift_of(assessed),
        "coefficients": _coefficients(assessed.model),
    }


def _points(outputs: Tensor, examples: Labelled, schema: Schema) -> tuple[Floats, Floats]:
    if schema.amount is None or examples.amounts is None:
        return output_and_outcome(as_array(outputs), as_array(examples.y))
    h, y = (
        schema.amount.centre + schema.amount.scale * as_array(each)
        for each in (outputs[:, 0], examples.amounts)
    )
    return h, y


def _coefficients(model: InvariantModel) -> dict[str, float]:
    schema = model.model_class.schema
    if not (isinstance(model.network, LinearNetwork) and schema.amount and schema.columns):
        return {}
    return {
        schema.columns[at].name: slope * schema.amount.scale for at, slope in model.network.slopes().items()
    }
