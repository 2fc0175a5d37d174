"""The flag for examples that are unlike the training data."""

import pytest
import torch

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.novelty import NoveltyDetector, fitted_detector
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.symmetries.kind import Context
from samples import IMAGES, SERIES, TABLE, bound, examples_for, kind_of

CPU, CANCEL = torch.device("cpu"), CancelToken()


def flagger(schema, x, symmetries=(), *, heeds=(), groups=None):
    hypothesis = HypothesisSpace(bound(schema, *symmetries), Context(schema), examples=100).of(heeds)
    arrays = fitted_detector(hypothesis, x, groups, CPU, 0, CANCEL)
    assert sum(each.nbytes for each in arrays.values()) < 500_000
    detector = NoveltyDetector(hypothesis, arrays, CPU)
    return lambda new: (detector(new, CANCEL) > 0).mean()


@pytest.mark.parametrize("schema", [IMAGES, SERIES, TABLE], ids=lambda each: each.kind)
def test_few_ordinary_examples_are_flagged_and_all_in_another_unit(schema):
    flagged, new = flagger(schema, examples_for(schema, 1000)), examples_for(schema, 1000, seed=2)
    assert 0.002 < flagged(new) < 0.04
    new[:, 0] = 30 * (new[:, 0].abs() + 1)
    assert flagged(new) == 1


def test_a_category_or_a_gap_that_training_never_had_is_flagged():
    flagged = flagger(TABLE, examples_for(TABLE, 200))
    for column in (0, -1):
        new = examples_for(TABLE, 50, seed=2)
        new[:, column] = torch.nan
        assert flagged(new) == 1


@pytest.mark.parametrize(
    ("schema", "kind", "parameters"),
    [(IMAGES, "flip", {}), (SERIES, "offset", {}), (SERIES, "noise", {})],
    ids=["listed", "canonical", "sampled"],
)
def test_a_change_is_flagged_only_if_the_model_heeds_it(schema, kind, parameters):
    def sloping(seed):
        return 0.01 * examples_for(schema, 200, seed) + torch.linspace(0, 0.9, schema.shape[-1])

    symmetry = kind_of(kind, **parameters)
    changed = bound(schema, symmetry)[kind].sample(sloping(2), torch.Generator().manual_seed(0))
    assert flagger(schema, sloping(1), [symmetry])(changed) < 0.05
    assert flagger(schema, sloping(1), [symmetry], heeds=(kind,))(changed) > 0.4


def test_new_groups_are_not_flagged_for_differing_as_the_old_ones_did():
    groups = torch.arange(400) // 10
    x = examples_for(SERIES, 40)[groups] + 0.05 * examples_for(SERIES, 400, seed=3)
    new = examples_for(SERIES, 200, seed=2)
    assert flagger(SERIES, x, groups=groups.numpy())(new) < 0.1
    assert flagger(SERIES, x)(new) > 0.9
