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
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.results.summary import as_json, details
from asymmetry.engine.runs.sources import dataset_of, is_same_data, located
from asymmetry.engine.spec.events import Compared, CrossChecked, HypothesisScored, Judged, Point, SubsetTested

FORMAT_1 = Path(__file__).parent / "format1"
FORMAT_2 = Path(__file__).parent / "format2"
FORMAT_3 = Path(__file__).parent / "format3"
FORMAT_4 = Path(__file__).parent / "format4"


@pytest.mark.parametrize("name", ["table", "series", "images", "properties"])
def test_a_result_of_format_1_opens_and_predicts_as_it_did(name):
    result = read_result(FORMAT_1 / f"{name}.h5")
    assert (result.status, result.experiment.name) == ("finished", name)
    assert result.all(HypothesisScored) and result.all(Point)
    with np.load(FORMAT_1 / "expected.npz") as expected:
        found = probabilities(load_model(result), expected[f"{name}_x"])
        assert found == pytest.approx(expected[f"{name}_probabilities"], abs=1e-4)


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
    result = read_result(FORMAT_4 / "study.h5")
    assert (result.title, result.note) == ("Renamed", "A note")
    assert [each.status for each in result.runs] == ["finished", "stopped", "unfinished"]
    assert load_model(result, plain=True).hypothesis.spec.edges == ("ab", "cd")
    assert result.all(HypothesisScored)[0].confusion and result.others[0].snapshots[0].step == 12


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


@pytest.mark.parametrize("name", ["table", "series", "images", "numeric", "environments", "features"])
def test_a_result_of_each_sort_predicts_as_it_did(name):
    result = read_result(FORMAT_4 / f"{name}.h5")
    predict = amounts if result.numeric else probabilities
    with np.load(FORMAT_4 / "expected_by_modality.npz") as expected:
        found = predict(load_model(result), expected[f"{name}_x"])
        assert found == pytest.approx(expected[f"{name}_predictions"], abs=1e-4)


@pytest.mark.parametrize(
    "file",
    sorted(Path(__file__).parent.glob("format[1-4]/*.h5")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_an_old_result_keeps_its_verdicts_when_saved_again_and_asks_for_a_new_run_at_another_tolerance(
    file, tmp_path
):
    write_result(old := read_result(file), tmp_path / "again.h5")
    again = read_result(tmp_path / "again.h5")
    assert again.events == old.events and details(again) == details(old)
    assert as_json(again)["rule"] == "held-out-cost"
    if old.all(Judged):
        with pytest.raises(InputError, match="Run it again with the tolerance"):
            with_tolerance(again, 0.1)


def test_series_that_format_4_stretched_are_still_the_data_of_its_run():
    result = read_result(FORMAT_4 / "unequal.h5")
    assert is_same_data(result, dataset_of(located(result.experiment, FORMAT_4 / "unequal.ts")))
