"""From held-out predictions to a verdict, with no model and no experiment."""

import numpy as np
import pytest

from asymmetry.engine.stats.judge import Contrast, Judge
from asymmetry.engine.stats.temperature import best_scale


def evidence_where(tells):
    labels = np.random.default_rng(0).integers(4, size=600)
    rows, truth = np.arange(600), np.eye(4)[labels]
    # Without the edge, classes c and d look alike if it tells them apart.
    merged = np.column_stack([truth[:, :2], *[truth[:, 2:].mean(axis=1)] * 2])
    heeding, ignoring = (np.log(0.96 * each + 0.01) for each in (truth if tells else merged, merged))
    contrast = Contrast(heeding, ignoring, heeding - ignoring, np.zeros((600, 0)), occurrence=1.0)
    return Judge(labels, rows, rows, "abcd", tolerance=0.03).within_one_model("mirror", contrast)


def test_a_symmetry_that_tells_two_classes_apart_is_a_dependence_and_names_them():
    evidence = evidence_where(tells=True)
    assert evidence.verdict == "depends" and evidence.cost == pytest.approx(np.log(2) / 2, rel=0.1)
    assert {(each.label, each.confused_with) for each in evidence.affected} == {("c", "d"), ("d", "c")}


def test_one_that_tells_nothing_is_no_dependence():
    evidence = evidence_where(tells=False)
    assert (evidence.verdict, evidence.cost, evidence.affected) == ("invariant", 0, ())


def test_the_best_scale_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(20_000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    assert best_scale(4 * logits, labels) == pytest.approx(0.25, rel=0.03)
    assert best_scale(np.eye(3), np.arange(3), smoothed=True) == pytest.approx(np.log(13), rel=1e-3)
