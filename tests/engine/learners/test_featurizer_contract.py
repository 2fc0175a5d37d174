"""What every featurizer owes. A new one adds a line to FEATURIZERS."""

from pathlib import Path

import pytest
import torch

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.learners.features.cache import FeatureCache
from asymmetry.engine.learners.features.dinov2 import Dinov2Features, PatchSketches
from asymmetry.engine.learners.features.featurizer import (
    Calibrated,
    Featurizer,
    PropertyValues,
    RawValues,
    WithInvariants,
)
from asymmetry.engine.learners.features.patches import PatchKernels
from asymmetry.engine.learners.features.points import WithShapes
from asymmetry.engine.learners.features.resnet import ResNetFeatures
from asymmetry.engine.learners.features.series import CompetingKernels, DilatedKernels, IntervalQuantiles
from asymmetry.engine.learners.features.sound import SpectrogramKernels
from asymmetry.engine.learners.features.table import ClippedColumns, FourierFeatures
from asymmetry.engine.learners.features.whisper import WhisperFeatures
from asymmetry.engine.learners.heads.members import MemberFeatures
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.training.moved_labels import CarryingLabelMap
from samples import IMAGES, SERIES, SOUND, TABLE, bound, examples_for, kind_of, tiny_dinov2
from sounds import tiny_whisper


def properties(schema, *formulas):
    kinds = [kind_of("property", name=each, formula=each) for each in formulas]
    return PropertyValues(list(bound(schema, *kinds).values()))


def calibrated(features, schema):
    x = examples_for(schema, 40, seed=2)
    return features(features.calibration(x, schema, 300, torch.Generator().manual_seed(0)), x)


def with_invariants():
    return WithInvariants([bound(SERIES, kind_of("rotate_axes"))["rotate_axes"].invariants], SERIES, "cpu")


def with_shapes():
    points = bound(TABLE, kind_of("points", columns=list("abcdef")))["points"]
    return WithShapes([points.cloud], TABLE, "cpu")


WITHOUT_THE_MAP = TABLE.model_copy(update={"shape": (TABLE.shape[0] - 2,)})
FEATURIZERS = {
    "columns": (TABLE, lambda: calibrated(ClippedColumns, TABLE)),
    "fourier": (TABLE, lambda: calibrated(FourierFeatures, TABLE)),
    "dilated": (SERIES, lambda: calibrated(DilatedKernels, SERIES)),
    "competing": (SERIES, lambda: calibrated(CompetingKernels, SERIES)),
    "quantiles": (SERIES, lambda: calibrated(IntervalQuantiles, SERIES)),
    "invariants": (SERIES, with_invariants),
    "patches": (IMAGES, lambda: calibrated(PatchKernels, IMAGES)),
    "dinov2": (IMAGES, lambda: Dinov2Features(tiny_dinov2()).at(28)),
    "patch sketches": (IMAGES, lambda: PatchSketches(Dinov2Features(tiny_dinov2()).at(28), IMAGES.shape[1:])),
    "shapes": (TABLE, with_shapes),
    "spectrogram": (SOUND, lambda: calibrated(SpectrogramKernels, SOUND)),
    "whisper": (SOUND, lambda: WhisperFeatures(tiny_whisper(), SOUND)),
    "cached": (IMAGES, lambda: FeatureCache(CancelToken()).around(calibrated(PatchKernels, IMAGES))),
    "members": (TABLE, lambda: MemberFeatures(RawValues(TABLE), [calibrated(ClippedColumns, TABLE)] * 2)),
    "label map": (TABLE, lambda: CarryingLabelMap(RawValues(WITHOUT_THE_MAP))),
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
    every = {*Featurizer.__subclasses__(), *Calibrated.__subclasses__()} - {Calibrated}
    assert {type(make()) for _, make in FEATURIZERS.values()} == every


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


@pytest.mark.slow
def test_it_can_be_exported(case):
    make, x = case
    featurizer = make()

    class Module(torch.nn.Module):
        def forward(self, views):
            return featurizer(views)

    program = torch.export.export(Module(), (x[:3],), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    assert torch.allclose(program.module()(x), featurizer(x), atol=1e-4)


@pytest.mark.parametrize("features", [DilatedKernels, CompetingKernels, IntervalQuantiles])
@pytest.mark.parametrize("shape", [(1, 3), (1, 97), (6, 30), (12, 200)])
def test_the_compiled_loops_give_what_torch_does(features, shape):
    schema = SERIES.model_copy(update={"shape": shape, "channels": tuple(map(str, range(shape[0])))})
    featurizer, x = calibrated(features, schema), examples_for(schema, 5)
    by_torch = featurizer(x.clone().requires_grad_())
    assert by_torch.requires_grad and torch.allclose(featurizer(x), by_torch, atol=1e-4)
