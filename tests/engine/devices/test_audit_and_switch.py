"""An audit, with its search, and a switch of the model, on each stand-in and on any real GPU."""

import pytest

from asymmetry.engine.api import Run, audit
from asymmetry.engine.runs.switch import switched
from audited import LIGHT, MIRROR, UPSIDE_DOWN, Spotter, spots
from samples import pairs_dataset, pairs_experiment

pytestmark = pytest.mark.slow


def test_an_audit_finds_the_same_fault(gpu):
    symmetries = [{**MIRROR, "depends": "auto"}, UPSIDE_DOWN, LIGHT]
    findings = audit(Spotter(rows=6), symmetries, data=spots(), device=gpu).audit.findings
    assert [each.status for each in findings] == ["sound", "fragile", "sound", "fragile"]


def test_a_model_is_switched(gpu):
    dataset = pairs_dataset(200)
    first = Run(pairs_experiment(training={"learner": "kernels"}), dataset=dataset, device="cpu").finish()
    result = switched(first, "ab", heed=False, dataset=dataset, device=gpu)
    assert result.started.device == gpu and "ab" in result.finished.ignored
