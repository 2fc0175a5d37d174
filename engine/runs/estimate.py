"""A rough guess at how long a run takes on two CPU cores, made before it starts. It imports no torch."""

import math
from collections.abc import Mapping

from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.learners import EFFORTS, races_network
from asymmetry.engine.symmetries.symmetry import Symmetry, transformations_in

SECONDS_A_SYMMETRY, SECONDS_A_VIEW, SECONDS_A_ROW = 0.4, 0.0005, 0.00009
FEW_VALUES, MOST_VALUES = 500, 5000
"""Between these sizes of example, a view gets dearer."""
SECONDS_A_PRETRAINED_VIEW = {"quick": 0.02, "thorough": 0.045}
SECONDS_A_SECOND_OF_SOUND = {False: 0.003, True: 0.013}
"""Of a view, by whether it passes a pretrained encoder."""
SECONDS_A_STEP = (0.002, 0.015, 0.025)
"""Of a network, by the dimensions of an example."""
VIEWS_OF_A_SEARCHED_EXAMPLE = 40
FINITE_VIEWS, SAMPLED_VIEWS, MOST_JOINT_VIEWS = 3, 12, 32
SEARCH_STEPS, FITS_OF_METHODS = 600, 15


def estimated_seconds(
    experiment: Experiment, dataset: Dataset, symmetries: Mapping[str, Symmetry], *, pretrained: bool
) -> float:
    """`pretrained` is whether it has weights to try. They are taken to win, as they do on photographs."""
    schema, training, examples = dataset.schema, experiment.training, len(dataset.train)
    has_properties = len(transformations_in(symmetries)) < len(symmetries)
    step = SECONDS_A_STEP[0 if has_properties else min(len(schema.shape), len(SECONDS_A_STEP)) - 1]
    fit = step * (training.steps or min(4000, max(400, examples / 8)))
    methods = fit * (FITS_OF_METHODS if schema.modality.has_columns else 1) * bool(dataset.environments)
    if experiment.asks_for_network:
        searches = 2 * len(symmetries) + 1 if experiment.search.score == "published" else 2
        return 1 + searches * step * (experiment.search.steps or SEARCH_STEPS) + 3 * fit + methods
    effort = EFFORTS[training.effort]
    if schema.modality.is_audible and schema.rate:
        view = SECONDS_A_SECOND_OF_SOUND[pretrained] * schema.shape[1] / schema.rate
        most = (
            2 * effort.costly_views if pretrained else VIEWS_OF_A_SEARCHED_EXAMPLE * effort.searched_examples
        )
    elif pretrained:
        view, most = SECONDS_A_PRETRAINED_VIEW[training.effort], 2 * effort.costly_views
    elif schema.modality.has_columns or has_properties:
        view, most = SECONDS_A_ROW, VIEWS_OF_A_SEARCHED_EXAMPLE * effort.searched_examples
    else:
        view = SECONDS_A_VIEW * math.sqrt(
            min(MOST_VALUES, max(FEW_VALUES, math.prod(schema.shape))) / FEW_VALUES
        )
        most = VIEWS_OF_A_SEARCHED_EXAMPLE * effort.searched_examples
    views = min(most, examples * _views_of_an_example(symmetries)) + examples + 2 * len(dataset.test or ())
    races = (
        races_network(experiment, schema, examples, refits=has_properties or bool(dataset.environments))
        and not pretrained
    )
    return SECONDS_A_SYMMETRY * (1 + len(symmetries)) + view * views + 2 * fit * races + methods


def _views_of_an_example(symmetries: Mapping[str, Symmetry]) -> int:
    """Each symmetry is tried alone, and all are ignored together in the final model."""
    return 2 * len(symmetries) + joint_views(symmetries)


def joint_views(symmetries: Mapping[str, Symmetry]) -> int:
    """About how many views a model has that ignores them all."""
    moves = (each for each in transformations_in(symmetries).values() if not each.canonical)
    return min(
        MOST_JOINT_VIEWS, math.prod(FINITE_VIEWS if each.generators else SAMPLED_VIEWS for each in moves)
    )
