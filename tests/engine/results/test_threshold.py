"""Uneven classes are told honestly, and a moved threshold goes wherever the model does."""

import csv
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from asymmetry.engine.api import InputError, export, fit, predict, read_result, score, with_threshold
from asymmetry.engine.cli import main
from asymmetry.engine.report import card
from asymmetry.engine.results.summary import verdict
from asymmetry.engine.results.threshold import threshold_sentence

X = np.random.default_rng(0).normal(size=(600, 2)).astype(np.float32)
Y = np.where(X[:, 0] + np.random.default_rng(1).normal(size=600) > 1.7, "rare", "common")


@pytest.fixture(scope="module")
def result():
    return fit(X, Y, training={"learner": "kernels"})


def test_balanced_accuracy_leads_beside_that_of_a_guess(result):
    balanced = f"{result.finished.balanced_accuracy.validation:.1%}"
    assert f"has a balanced accuracy of {balanced}" in verdict(result) and "a guess scores 50.0%" in verdict(
        result
    )
    assert card.headline(result.card).startswith(f"Balanced accuracy {balanced} on 600")
    assert result.finished.guess == (Y == "common").mean()


def test_precision_and_recall_are_the_card_s_and_follow_the_threshold(result):
    _, (_, recall, _, _, precision) = card.class_sheet(result.card).rows
    assert f'"rare" then has a precision of {precision} and a recall of {recall}.' in threshold_sentence(
        result
    )
    assert threshold_sentence(with_threshold(result, 0.01)).endswith("a recall of 100%.")


def test_predictions_and_files_keep_it_and_the_probabilities_stay(result, tmp_path, capsys):
    export(with_threshold(result, 0.2), tmp_path / "moved.h5")
    moved, shares = read_result(tmp_path / "moved.h5"), predict(result, X).probabilities
    expected = np.where(shares[:, 1] > 0.2, "rare", "common").tolist()
    assert expected != predict(result, X).labels.tolist()
    assert predict(moved, X).labels.tolist() == expected and np.array_equal(
        predict(moved, X).probabilities, shares
    )
    assert [row[1] for row in card.prediction_sheet(score(moved, X)).rows] == expected
    np.save(tmp_path / "x.npy", X)
    export(result, tmp_path / "unmoved.h5")
    assert main(["predict", str(tmp_path / "unmoved.h5"), str(tmp_path / "x.npy"), "--threshold", "0.2"]) == 0
    assert [row["label"] for row in csv.DictReader(capsys.readouterr().out.splitlines())] == expected
    export(moved, tmp_path / "model.pt2")
    torch.export.load(tmp_path / "model.pt2", extra_files=(entries := {"asymmetry.json": ""}))
    assert json.loads(entries["asymmetry.json"])["threshold"] == 0.2


@pytest.mark.slow
def test_so_does_the_script(result, tmp_path):
    export(moved := with_threshold(result, 0.2), tmp_path / "label.py", "script")
    np.save(tmp_path / "x.npy", X)
    printed = subprocess.check_output([sys.executable, tmp_path / "label.py", tmp_path / "x.npy"], text=True)
    assert [row["label"] for row in csv.DictReader(printed.splitlines())] == predict(moved, X).labels.tolist()


def test_it_needs_two_classes_and_a_probability(result):
    with pytest.raises(InputError, match="between 0 and 1"):
        with_threshold(result, 20)
    with pytest.raises(InputError, match="two classes"):
        with_threshold(fit(X[:60], np.arange(60) % 3, training={"learner": "kernels"}), 0.2)
