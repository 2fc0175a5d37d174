"""What makes a run fast changes nothing that it computes."""

from copy import deepcopy

import pytest
import torch

from asymmetry.engine.api import CancelToken, Context
from asymmetry.engine.learners.features.series import DilatedKernels
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.learners.networks.optimiser import Optimiser
from asymmetry.engine.learners.networks.stack import Stack
from asymmetry.engine.learners.registry import NETWORKS
from asymmetry.engine.search.delivery import within_budget
from asymmetry.engine.search.fits import Fits
from asymmetry.engine.search.verdicts import verdicts_by_evidence
from asymmetry.engine.training.problem import Problem
from samples import (
    IMAGES,
    SERIES,
    TABLE,
    bound,
    examples_for,
    kind_of,
    pairs_experiment,
    shifted_by_label,
    untrained_model,
)


@pytest.mark.parametrize("schema", [TABLE, SERIES, IMAGES], ids=lambda each: each.kind)
def test_stacked_networks_learn_what_each_would_alone(schema):
    networks = [NETWORKS[schema.modality.network].seeded(schema, 8, seed) for seed in range(3)]
    alone = deepcopy(networks)
    batches = [examples_for(schema, 10, seed) for seed in range(3)]
    if schema.kind == "table":
        batches[1][:4, -1] = torch.nan  # The embedding's padding.
    encoded = torch.stack([network.encoded(x) for network, x in zip(networks, batches, strict=True)])
    stack = Stack(networks)
    together = Optimiser(list(stack.parameters()), 0.01, 3, 0.1)
    for step in (1, 2, 3):
        together.step(stack(encoded).square().sum(), step)
    for network, own, x in zip(networks, alone, batches, strict=True):
        optimiser, before = Optimiser(list(own.parameters()), 0.01, 3, 0.1), own(x)
        for step in (1, 2, 3):
            optimiser.step(own(x).square().sum(), step)
        assert torch.allclose(network(x), own(x), atol=1e-4) and not torch.allclose(before, own(x), atol=1e-3)


def test_views_that_pass_together_give_the_mean_of_those_that_pass_alone():
    symmetries = bound(IMAGES, kind_of("rotate"), kind_of("flip"), kind_of("shear"), kind_of("brightness"))
    model, x = untrained_model(IMAGES, symmetries), examples_for(IMAGES, 20)
    alone = torch.stack([model.classifier(view) for view in model.hypothesis.inputs(x)])
    assert len(alone) == 32
    for found in (model(x), model.all_views_at_once(x), torch.cat([model(each[None]) for each in x])):
        assert torch.allclose(found, alone.mean(dim=0), atol=1e-3)


def test_a_run_works_out_each_view_s_features_once(monkeypatch):
    seen, original = [], DilatedKernels.__call__

    def counted(self, views):
        seen.extend(each.numpy().tobytes() for each in views)
        return original(self, views)

    dataset = shifted_by_label(SERIES, 60)
    experiment = pairs_experiment(symmetry=[{"kind": "time_reverse"}])
    fits = Fits(Problem.of(experiment, dataset, Context(SERIES), CancelToken()), Recipe.built_in(SERIES))
    fits.hypothesis(())
    monkeypatch.setattr(DilatedKernels, "__call__", counted)
    assert within_budget(fits, verdicts_by_evidence(fits)).fitted.spec.edges == ()
    assert len(seen) == len(set(seen)) == 2 * 60
