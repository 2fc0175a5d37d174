"""Files that a released version wrote. They are never regenerated: every later version must open them."""

from pathlib import Path

import numpy as np
import pytest

from asymmetry.engine.api import (
    amounts,
    load_experiment,
    load_model,
    probabilities,
    read_result,
    with_tolerance,
)
from asymmetry.engine.events import ClassScored, Compared, CrossChecked, Judged, Point, SubsetTested
from asymmetry.engine.results.summary import details

FORMAT_1 = Path(__file__).parent / "format1"
FORMAT_2 = Path(__file__).parent / "format2"
FORMAT_3 = Path(__file__).parent / "format3"


@pytest.mark.parametrize("name", ["table", "series", "images", "properties"])
def test_a_result_of_format_1_opens_and_predicts_as_it_did(name):
    result = read_result(FORMAT_1 / f"{name}.h5")
    assert (result.status, result.experiment.name) == ("finished", name)
    assert result.all(ClassScored) and result.all(Point)
    with np.load(FORMAT_1 / "expected.npz") as expected:
        found = probabilities(load_model(result), expected[f"{name}_x"])
        assert found == pytest.approx(expected[f"{name}_probabilities"], abs=1e-4)


def test_the_evidence_in_a_result_of_format_1_follows_the_tolerance():
    results = [read_result(path) for path in sorted(FORMAT_1.glob("*.h5"))]
    with_evidence = [result for result in results if result.all(Judged)]
    assert with_evidence and all(details(result) for result in results)
    for result in with_evidence:
        doubled = with_tolerance(result, 2 * result.experiment.search.tolerance)
        assert [each.tolerance for each in doubled.all(Judged)] == [
            2 * each.tolerance for each in result.all(Judged)
        ]


@pytest.mark.parametrize(
    "name", ["2/images", "2/numeric", "2/orbit", "3/search", "3/mlp", "3/linear", "4/study", "4/pretrained"]
)
def test_a_result_of_a_later_format_opens_and_predicts_as_it_did(name):
    path = Path(__file__).parent / f"format{name}.h5"
    result, name = read_result(path), path.stem
    model, predict = load_model(result), amounts if result.numeric else probabilities
    with np.load(path.with_name("expected.npz")) as expected:
        assert predict(model, expected[f"{name}_x"]) == pytest.approx(
            expected[f"{name}_predictions"], abs=1e-4
        )


def test_format_2_keeps_its_findings():
    result = read_result(FORMAT_2 / "images.h5")
    assert len(result.exhibits["flip"]) == len(result.all(Judged)[0].affected) == 2
    assert [each.score for each in result.all(CrossChecked)] == ["published"]


def test_format_3_keeps_its_environments():
    result = read_result(FORMAT_3 / "search.h5")
    assert (result.started.environments, result.finished.shortcuts) == (("P", "Q"), ("b",))
    assert [(each.method, len(each.curves)) for each in result.all(Compared)] == [
        ("search", 3),
        ("icp", 3),
        ("erm", 3),
    ]
    assert len(result.all(SubsetTested)) == 8 and read_result(FORMAT_3 / "mlp.h5").finished.oracle


def test_format_4_keeps_its_study_its_plain_network_and_its_checkpoint():
    result = read_result(FORMAT_3.with_name("format4") / "study.h5")
    assert (result.title, result.note) == ("Renamed", "A note")
    assert [each.status for each in result.runs] == ["finished", "stopped", "unfinished"]
    assert load_model(result, plain=True).model_class.spec.edges == ("ab", "cd")
    assert result.all(ClassScored)[0].confusion and result.others[0].snapshots[0].step == 12


def test_an_experiment_of_format_1_means_what_it_did():
    experiment = load_experiment(FORMAT_1 / "experiment.toml")
    assert (experiment.seed, experiment.data.test, experiment.data.group) == (
        3,
        FORMAT_1 / "shifted.csv",
        "patient",
    )
    assert (experiment.search.score, experiment.training.steps) == ("published", 200)
    assert [(each.name, each.kind, each.depends) for each in experiment.symmetry] == [
        ("turn", "permute_columns", "auto"),
        ("moment", "property", "yes"),
    ]
