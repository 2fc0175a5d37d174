"""What every featurizer owes. A new one adds a line to FEATURIZERS."""

from pathlib import Path

import pytest
import torch

from asymmetry.engine.learners.features.featurizer import Featurizer, PropertyValues, RawValues
from asymmetry.engine.learners.features.resnet import ResNetFeatures
from asymmetry.engine.results.hdf5 import read_result
from samples import IMAGES, SERIES, TABLE, bound, examples_for, kind_of


def properties(schema, *formulas):
    kinds = [kind_of("property", name=each, formula=each) for each in formulas]
    return PropertyValues(list(bound(schema, *kinds).values()))


FEATURIZERS = {
    "raw table": (TABLE, lambda: RawValues(TABLE)),
    "raw images": (IMAGES, lambda: RawValues(IMAGES)),
    "properties": (SERIES, lambda: properties(SERIES, "max(c0)", "mean(x)")),
    "no property": (TABLE, lambda: properties(TABLE)),
    "resnet": (IMAGES, lambda: ResNetFeatures(read_result(PRETRAINED).backbone)),
}
PRETRAINED = Path(__file__).parents[1] / "results" / "format4" / "features.h5"


@pytest.fixture(params=FEATURIZERS)
def case(request):
    schema, make = FEATURIZERS[request.param]
    return make, examples_for(schema, 6)


def test_every_featurizer_is_here():
    assert {type(make()) for _, make in FEATURIZERS.values()} == set(Featurizer.__subclasses__())


def test_it_gives_finite_floats_of_its_shape_and_leaves_the_views_alone(case):
    make, x = case
    featurizer, before = make(), x.clone()
    features = featurizer(x)
    assert (features.shape, features.dtype) == ((len(x), *featurizer.shape), torch.float32)
    assert features.isfinite().all() and not features.requires_grad and torch.equal(x, before)


def test_a_view_has_the_same_features_in_any_batch_and_at_any_time(case):
    make, x = case
    used = make()
    together = used(x)
    assert torch.allclose(torch.cat([make()(each[None]) for each in x]), together, atol=1e-4)
    assert torch.allclose(used(x[[4, 1, 4]]), together[[4, 1, 4]], atol=1e-4)


def test_it_can_be_exported(case):
    make, x = case
    featurizer = make()

    class Module(torch.nn.Module):
        def forward(self, views):
            return featurizer(views)

    program = torch.export.export(Module(), (x[:3],), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    assert torch.allclose(program.module()(x), featurizer(x), atol=1e-4)
