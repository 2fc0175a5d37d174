import csv
import io
import json

import numpy as np
import pytest

from asymmetry.engine.api import InputError, amounts, load_model, probabilities, read_result
from asymmetry.engine.cli import main
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.spec.events import HypothesisScored

X = np.random.default_rng(0).uniform(-2, 2, (600, 4)).round(3)
LARGE = 1e9 + 100 * (X[:, 0] - X[:, 1] + X[:, 2] * X[:, 3])
SWAPS = "".join(
    f'[[symmetry]]\nname = "{a}{b}"\nkind = "permute_columns"\n'
    f'columns = ["{a}", "{b}"]\nto = ["{b}", "{a}"]\n'
    for a, b in ("ab", "cd")
)


def table(path, labels, separator=","):
    rows = [[*"abcd", "price"], *([*row, label] for row, label in zip(X, labels, strict=False))]
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    path.write_text(text.replace(".", ",") if separator == ";" else text)
    return DataSpec(path=path, label="price")


def test_it_runs_from_file_to_prediction_with_errors_in_place_of_accuracies(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(tmp_path / "prices.csv", LARGE)
    head = 'format = 1\n[data]\npath = "prices.csv"\nlabel = "price"\n'
    head += "[search]\nsteps = 100\n[training]\nsteps = 250\n"
    (tmp_path / "prices.toml").write_text(head + SWAPS)
    assert main(["run", "prices.toml", "--json", "--out", "prices.h5"]) == 0
    outcome = json.loads(capsys.readouterr().out)
    assert (outcome["depends"], outcome["invariant"]) == (["ab"], ["cd"])
    assert outcome["accuracy"]["validation"] is None and "has an error of" in outcome["verdict"]
    assert outcome["error"]["validation"] < 0.1 * LARGE.std() and outcome["invariance_error"]["cd"] < 1e-5

    assert main(["predict", "prices.h5", "prices.csv"]) == 0
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out))
    predicted, result = np.array(rows, dtype=float)[:, 0], read_result("prices.h5")
    assert header == ["label"] and (predicted - LARGE).std() < 0.1 * LARGE.std()
    assert amounts(load_model(result), X.astype(np.float32)) == pytest.approx(predicted, abs=0.01)
    assert all(each.train_error > 0 and each.train_accuracy is None for each in result.all(HypothesisScored))
    with pytest.raises(InputError, match="is a number"):
        probabilities(load_model(result), X)


@pytest.mark.parametrize("separator", ",;")
def test_the_values_are_read_exactly_and_sorted_into_even_ranges(tmp_path, separator):
    dataset = load_dataset(table(tmp_path / "prices.csv", LARGE.round(2), separator))
    assert dataset.train.values.tolist() == LARGE.round(2).tolist()
    assert np.bincount(dataset.train.y).tolist() == [60] * 10 and len(set(dataset.schema.classes)) == 10
    assert "Read the label as a number" in dataset.notes[-1]


def test_the_guess_can_be_overruled_both_ways(tmp_path):
    mostly_zero = table(tmp_path / "counts.csv", [0] * 95 + [1, 1, 2, 2, 9])
    assert load_dataset(mostly_zero).schema.amount is None
    as_number = load_dataset(mostly_zero.model_copy(update={"label_type": "number"}))
    assert as_number.schema.classes == ("under 1", "1 or more")
    halves = table(tmp_path / "halves.csv", np.arange(600) % 30 / 2)
    assert load_dataset(halves).schema.amount is not None
    assert len(load_dataset(halves.model_copy(update={"label_type": "class"})).schema.classes) == 30


def test_arrays_and_their_test_set_are_read_alike(tmp_path):
    np.savez(tmp_path / "train.npz", x=X, y=X[:, 0] * 1e-7)
    np.savez(tmp_path / "test.npz", x=X[:2], y=[-5.0, 5.0])
    dataset = load_dataset(DataSpec(path=tmp_path / "train.npz", test=tmp_path / "test.npz"))
    assert dataset.train.values == pytest.approx(X[:, 0] * 1e-7, rel=1e-9, abs=0)
    assert (dataset.test.y.tolist(), dataset.test.values.tolist()) == ([0, 9], [-5, 5])


@pytest.mark.parametrize(("labels", "words"), [([2.5] * 9, "2.5 in every example"), ([1, 2, "<5"], '"<5"')])
def test_a_label_that_is_no_amount_is_explained(tmp_path, labels, words):
    spec = table(tmp_path / "bad.csv", labels).model_copy(update={"label_type": "number"})
    with pytest.raises(InputError, match=rf"bad\.csv.*{words}"):
        load_dataset(spec)
