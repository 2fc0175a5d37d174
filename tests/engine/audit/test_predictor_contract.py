"""What every predictor owes, and that an audit asks for nothing more."""

from pathlib import Path

import pytest
import torch

from asymmetry.engine.audit.invariance import measured_invariance
from asymmetry.engine.audit.predictor import probabilities
from asymmetry.engine.audit.stress import Stress
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.data.dataset import Examples
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.models import load_model
from samples import SERIES, bound, examples_for, kind_of

RELEASED = Path(__file__).parents[1] / "results" / "format4"
RESULTS = ["table", "series", "images", "numeric", "environments", "features"]


class Rising:
    """No model of ours: it says yes where the first channel ends above its start."""

    __slots__ = ()
    schema, device = SERIES, torch.device("cpu")

    def predict(self, x, cancel=None):
        (cancel or CancelToken()).check()
        rise = x[:, 0, -1] - x[:, 0, 0]
        return torch.stack([-rise, rise], dim=1)


@pytest.fixture(params=[*RESULTS, "foreign"])
def predictor(request):
    return (
        Rising() if request.param == "foreign" else load_model(read_result(RELEASED / f"{request.param}.h5"))
    )


def test_it_gives_a_row_for_each_example_whatever_the_batch(predictor):
    x, schema = examples_for(predictor.schema, 9), predictor.schema
    before, outputs = x.clone(), predictor.predict(x)
    assert outputs.shape == (9, 1 if schema.amount else len(schema.classes))
    assert outputs.device == predictor.device and not outputs.requires_grad and torch.equal(x, before)
    assert torch.allclose(torch.cat([predictor.predict(each[None]) for each in x]), outputs, atol=1e-3)


def test_it_stops_when_asked(predictor):
    (cancel := CancelToken()).cancel()
    with pytest.raises(Cancelled):
        predictor.predict(examples_for(predictor.schema), cancel)


def test_the_invariance_error_needs_only_a_predictor():
    symmetries, x = bound(SERIES, kind_of("offset"), kind_of("time_reverse")), examples_for(SERIES, 50)
    assert measured_invariance(Rising(), x, ["offset"], symmetries) < 1e-5
    assert measured_invariance(Rising(), x, ["time_reverse"], symmetries) > 0.9


def test_a_stress_test_needs_only_a_predictor():
    x = examples_for(SERIES, 50).numpy()
    examples = Examples(x, probabilities(Rising(), x).argmax(axis=1))
    stress = Stress({"theirs": Rising()}, bound(SERIES, kind_of("gain"), kind_of("negate")))
    assert set(stress.curve(examples, "gain").metrics["theirs"]) == {1}
    assert stress.curve(examples, "negate").metrics == {"theirs": [1, 0]}
