"""A finished model, measured for the comparison."""

from typing import Any

from asymmetry.engine.environments.curves import curves_of, output_and_outcome
from asymmetry.engine.environments.measure import held_out_parts
from asymmetry.engine.environments.selection import shift_of
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.models.plain import LinearNetwork
from asymmetry.engine.search.costs import Floats
from asymmetry.engine.search.judge import as_array
from asymmetry.engine.training import final
from asymmetry.engine.training.evaluate import figure, logits_of
from asymmetry.engine.training.problem import Problem

MOST_OF_EACH = 20_000


def measured_in_full(problem: Problem, model: InvariantModel) -> dict[str, Any]:
    """The fields of a Compared event that judge the model."""
    schema, figures, points = (
        problem.context.schema,
        list[float | None](),
        list[tuple[Floats, Floats] | None](),
    )
    for part in held_out_parts(problem, MOST_OF_EACH):
        if part is None:
            figures.append(None)
            points.append(None)
            continue
        outputs = logits_of(model, part.x, problem.cancel)
        h, y = output_and_outcome(
            as_array(outputs), as_array(part.y if part.amounts is None else part.amounts)
        )
        if amount := schema.amount:
            h, y = (amount.centre + amount.scale * each for each in (h, y))
        figures.append(figure(outputs, part, schema))
        points.append((h, y))
    return {
        "overall": final.figures(problem, model),
        "figures": figures,
        "curves": curves_of(points),
        "shift": shift_of(problem, model),
        "coefficients": _coefficients(model),
    }


def _coefficients(model: InvariantModel) -> dict[str, float]:
    schema = model.model_class.schema
    if not (isinstance(model.network, LinearNetwork) and schema.amount and schema.columns):
        return {}
    return {
        schema.columns[at].name: slope * schema.amount.scale for at, slope in model.network.slopes().items()
    }
