"""A run's report card, and its model on new data."""

import csv
import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest

from asymmetry.engine.api import CancelToken, InputError, Run, export, fit, predict, read_result, score
from asymmetry.engine.cli import main
from asymmetry.engine.core.cancel import Cancelled
from asymmetry.engine.learners.features.dinov2 import Dinov2Features
from asymmetry.engine.runs import preparation
from asymmetry.engine.spec.experiment import Experiment
from samples import QUICK, pairs_dataset, pairs_experiment, sites_dataset, swap, tiny_dinov2, write_images

LOW, HIGH = "=1+1", "<b>high"
FORMATS = Path(__file__).parents[1] / "results"


def write_table(path, people, seed, labels=True):
    """The label is the sign of a, but for the person "odd", who has it the wrong way round."""
    rng, rows = np.random.default_rng(seed), [["a", "c", "d", "person", "class"][: 4 + labels]]
    for person in people:
        for a, c, d in rng.normal(size=(15, 3)).round(3):
            rows.append([a, c, d, person, HIGH if (a > 0) != (person == "odd") else LOW][: 4 + labels])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def finished(data, symmetry, out=None, learner="kernels"):
    settings = {"data": data, "symmetry": [{**symmetry, "depends": "no"}], "training": {"learner": learner}}
    return Run(Experiment.model_validate(settings), out=out, save=bool(out)).finish()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Its training data is gone."""
    folder = tmp_path_factory.mktemp("table")
    data = write_table(folder / "train.csv", [*"pqrstuvwx", "odd"], 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASYMMETRY_HOME", str(folder))
        finished({"path": data, "label": "class", "group": "person"}, swap("c", "d"), folder / "r.h5")
    data.unlink()
    return folder / "r.h5"


@pytest.fixture(scope="module")
def of_images(tmp_path_factory):
    def names(part, cameras):
        return [
            f"{part}/{kind}/{each}_{at}.png" for kind in ("dark", "light") for each in cameras for at in "123"
        ]

    folder = write_images(tmp_path_factory.mktemp("images"), names("train", "abcde") + names("test", "yz"), 0)
    shutil.move(folder / "test/dark/z_1.png", folder / "test/light/z_4.png")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASYMMETRY_HOME", str(tmp_path_factory.mktemp("home")))
        return finished({"path": folder, "group": "^(.)_"}, {"kind": "flip"})


def test_the_card_is_of_held_out_predictions_and_names_the_worst_group(saved, monkeypatch):
    monkeypatch.setenv("ASYMMETRY_HOME", str(saved.parent))
    result = read_result(saved)
    card, (by_person,) = result.card, result.card.breakdowns
    assert (card.source, card.overall.examples, card.groups) == ("cross-validation", 150, 10)
    assert card.overall.value == result.finished.accuracy.validation and card.overall.low < 0.7
    assert sum(size for truth, said, size in card.confusion if truth == said) == round(
        150 * card.overall.value
    )
    assert np.mean([each.value for each in card.classes]) == pytest.approx(
        result.finished.balanced_accuracy.validation
    )
    assert (by_person.total, by_person.rows[0].name) == (10, "odd") and by_person.rows[0].value < 0.2
    surest = card.mistakes[0]
    assert int(surest.example.split()[1]) > 135 and surest.confidence >= card.mistakes[-1].confidence
    assert surest.predicted == (HIGH if result.mistaken[0, 0] > 0 else LOW) != surest.label


def test_a_test_set_comes_first_and_its_groups_count(of_images):
    card = of_images.card
    assert (card.source, card.overall.examples, card.groups) == ("test", 12, 2)
    assert card.overall.value == of_images.finished.accuracy.test == 11 / 12
    assert [(each.name, each.value) for each in card.breakdowns[0].rows] == [("z", 5 / 6), ("y", 1)]
    assert [(each.label, each.predicted) for each in card.mistakes] == [("light", "dark")]
    assert of_images.mistaken.shape == (1, 3, 14, 14) and of_images.mistaken.max() < 90


def test_a_network_is_judged_as_fitted_without_each_example():
    dataset = replace(pairs_dataset(), test=None)
    result = Run(pairs_experiment(**QUICK), dataset=dataset, save=False).finish()
    card = result.card
    assert (card.source, card.overall.examples) == ("cross-validation", len(dataset.train))
    assert card.overall.value == result.finished.accuracy.validation
    rows = [int(each.example.split()[1]) - 1 for each in card.mistakes]
    assert rows and np.array_equal(dataset.train.x[rows], result.mistaken)


def test_a_numeric_label_gets_errors_by_range_and_environment():
    data = sites_dataset(200, numeric=True).train
    frame = {"a": data.x[:, 0], "b": data.x[:, 1], "y": data.values, "site": ["north", "south"] * 100}
    settings = {"environments": {"methods": ["erm"]}, **QUICK}
    result = fit(frame, "y", [swap("a", "b", depends="yes")], environment="site", **settings)
    card = result.card
    assert card.overall.value == pytest.approx(result.finished.error.validation, rel=1e-4)
    assert {each.name for each in card.breakdowns[0].rows} == {"north", "south"}
    assert [each.name for each in card.classes] == list(result.started.data.classes)

    scored, misses = score(result, frame), predict(result, frame).labels - data.values
    assert scored.card.overall.value == pytest.approx(np.sqrt(np.mean(misses**2)), rel=1e-5)
    assert scored.mistaken[0] == np.abs(misses).argmax() and scored.card.breakdowns[0].total == 2


def test_the_command_agrees_with_predict_and_keeps_labels_as_text(saved, tmp_path, capsys):
    data, out = write_table(tmp_path / "new.csv", ["k", "l", "odd"], 1), tmp_path / "out.csv"
    assert main(["score", str(saved), str(data), "--json", "--out", str(out)]) == 0
    printed, expected = json.loads(capsys.readouterr().out), predict(read_result(saved), data).labels
    labels = [row["class"] for row in csv.DictReader(data.read_text().splitlines())]
    assert (printed["accuracy"], printed["examples"], printed["groups"]) == (
        (expected == labels).mean(),
        45,
        3,
    )
    assert printed["interval"][0] < printed["accuracy"] < printed["interval"][1]
    assert printed["by_group"][0]["name"] == "odd"
    assert [each["predicted"] for each in printed["predictions"]] == expected.tolist()
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [row["predicted"] for row in rows] == [each.replace("=", "'=") for each in expected]

    assert main(["score", str(saved), str(data)]) == 0
    assert "on 45 labelled examples (95% interval" in capsys.readouterr().out
    assert main(["score", str(saved), str(data), "--out", str(data)]) == 2
    assert "new.csv is an input" in capsys.readouterr().err


def test_without_labels_there_are_predictions_and_flags(saved, tmp_path, capsys):
    data = write_table(tmp_path / "new.csv", "k", 1, labels=False)
    data.write_text(data.read_text() + "0.5,400,0.1,k\n")
    assert main(["score", str(saved), str(data), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert (printed["accuracy"], printed["interval"], printed["examples"]) == (None, None, 16)
    assert printed["predictions"][-1]["unlike"] and printed["unlike"] <= 2
    assert main(["score", str(saved), str(data)]) == 0
    assert "The most unlike: 16" in capsys.readouterr().out
    assert main(["predict", str(saved), str(data)]) == 0
    out, warned = capsys.readouterr()
    assert len(out.splitlines()) == 17 and warned.startswith(f"Warning: {printed['unlike']} of 16 look")
    assert "The most unlike: 16" in warned


def test_missing_and_unknown_labels_are_predicted_but_not_counted(saved, tmp_path):
    (data := tmp_path / "new.csv").write_text(f"a,c,d,class\n1,0,0,\n-1,0,0,{LOW}\n1,1,0,new\n1,0,1,{LOW}\n")
    scored = score(read_result(saved), data)
    assert (len(scored.predicted), scored.card.overall.examples, scored.card.overall.value) == (4, 2, 0.5)
    assert np.isnan(scored.truth).tolist() == [True, False, True, False]
    assert [each.example for each in scored.card.mistakes] == ["example 4"]
    assert '"new"' in scored.cautions[0] and "1 example with no label" in scored.cautions[1]


def test_images_keep_their_names_and_labels_in_any_order(of_images, tmp_path):
    names = ["light/b_1.png", "loose_dark.png", "dark/a_1.png", "light/a_dark.png"]
    folder = write_images(tmp_path / "new", names, 1)
    with zipfile.ZipFile(tmp_path / "new.zip", "w") as archive:
        for name in names:
            archive.write(folder / name, name)
    for source in (folder, tmp_path / "new.zip"):
        scored = score(of_images, source)
        assert sorted(scored.files) == sorted(names) and scored.card.overall.examples == 3
        assert [each.example for each in scored.card.mistakes] == ["light/a_dark.png"]
    several = score(of_images, [folder / name for name in names[:2]])
    assert (several.files, several.predicted.tolist(), several.card) == (("b_1.png", names[1]), [1, 0], None)
    with pytest.raises(InputError, match=r"Give new\.zip singly"):
        score(of_images, [folder / names[0], tmp_path / "new.zip"])


def test_training_examples_do_not_pass_for_new_ones(of_images, tmp_path):
    assert score(of_images, of_images.experiment.data.path).card.overall == of_images.card.overall
    data = write_table(tmp_path / "train.csv", "pqr", 0)
    result = finished({"path": data, "label": "class"}, swap("c", "d"))
    assert "was trained on" in score(result, data).cautions[0]


def test_a_pretrained_network_sees_each_view_once(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "fetched", lambda *_: tiny_dinov2())
    folder = write_images(
        tmp_path / "old", [f"{kind}/{at}.png" for kind in ("dark", "light") for at in range(8)], 0
    )
    result, seen, features = (
        finished({"path": folder}, {"kind": "flip"}, learner="pretrained"),
        [],
        Dinov2Features.__call__,
    )
    monkeypatch.setattr(Dinov2Features, "__call__", lambda self, x: seen.append(len(x)) or features(self, x))
    scored = score(result, folder)
    assert "2.means" in result.novelty and not scored.unlike.any()
    assert 2 * 16 <= sum(seen) <= 2 * 16 + 3


def test_scoring_reports_progress_and_can_be_cancelled(saved, tmp_path):
    data, cancel, shares = write_table(tmp_path / "new.csv", map(str, range(150)), 1), CancelToken(), []

    def progress(share, text):
        shares.append(share)
        if text.startswith("Predicting: 1,024"):
            cancel.cancel()

    with pytest.raises(Cancelled):
        score(read_result(saved), data, progress=progress, cancel=cancel)
    assert shares == sorted(shares) and 0.5 < shares[-1] < 1


def test_the_report_shows_the_card_with_labels_as_text(saved, of_images, tmp_path):
    export(read_result(saved), page := tmp_path / "report.html")
    text = page.read_text(encoding="utf-8")
    assert "on 150 held-out examples" in text and "Accuracy in each group" in text
    assert "&lt;b&gt;high" in text and HIGH not in text
    export(of_images, page)
    assert page.read_text(encoding="utf-8").count('<figure class="mistake"><img') == 1


def test_an_older_result_has_no_card_and_no_flag_but_scores():
    result = read_result(FORMATS / "format4" / "series.h5")
    x = np.random.default_rng(0).normal(size=(3, *result.started.data.shape))
    scored = score(result, x)
    assert (result.card, scored.unlike) == (None, None)
    assert np.array_equal(scored.probabilities, predict(result, x).probabilities)


@pytest.mark.parametrize("part", ["card/mistaken", "novelty/1.means"])
def test_a_damaged_card_or_flag_is_named_as_damage(saved, tmp_path, part):
    with h5py.File(damaged := shutil.copy(saved, tmp_path), "r+") as file:
        del file[part]
        file[part] = np.zeros((2, 2), np.float32)
    with pytest.raises(InputError, match=r"r\.h5 is damaged"):
        score(read_result(damaged), {"a": [1.0], "c": [0.0], "d": [0.0]})
