"""Whole runs on recordings and on sound, and what can be done with their results."""

import csv
import io
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from asymmetry.engine.api import InputError, Run, export, predict, read_result, score
from asymmetry.engine.cli import main
from asymmetry.engine.data.load import load_dataset, load_new
from asymmetry.engine.report import preprocessing
from asymmetry.engine.runs.stress_test import StressTest
from asymmetry.engine.spec.backbones import Backbone
from asymmetry.engine.spec.experiment import Experiment
from sounds import moments, tiny_whisper, tone, write_sound, write_tones


def finished(folder, data, *symmetries, **training):
    experiment = Experiment.model_validate({"data": data, "symmetry": symmetries, "training": training})
    result = Run(experiment, device="cpu", save=False).finish()
    export(result, folder / "result.h5")
    return read_result(folder / "result.h5")


def printed(capsys, *arguments):
    assert main([str(each) for each in arguments]) == 0
    return capsys.readouterr().out


def reader_of(schema, spec):
    """That which an exported model carries."""
    namespace, about = {}, schema.model_dump() | {"preprocessing": preprocessing.settings(schema, spec)}
    exec(preprocessing.source(schema, ""), namespace)
    return lambda path: namespace["read"](path, json.loads(json.dumps(about))), namespace["Refusal"]


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    frame = moments(recordings=20)
    frame.assign(subject=(frame.recording - 1) // 2).to_csv(folder / "long.csv", index=False)
    moments(recordings=4, seed=1).to_csv(folder / "new.csv", index=False)
    data = {"path": folder / "long.csv", "window": 20, "stride": 10, "group": "subject"}
    return finished(folder, data, {"kind": "time_reverse"}), folder


@pytest.fixture(scope="module")
def tones(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tones")
    write_tones(folder / "new", takes=1, rate=11025, seed=1)
    data = {"path": write_tones(folder / "old"), "group": "_(.+)_"}
    return finished(folder, data, {"kind": "gain"}, pretrained="none"), folder


def test_each_window_and_each_recording_gets_a_label(windows, capsys):
    _, folder = windows
    rows = list(
        csv.DictReader(io.StringIO(printed(capsys, "predict", folder / "result.h5", folder / "new.csv")))
    )
    assert [(each["recording"], each["start"]) for each in rows[:4]] == [
        ("1", "0"),
        ("1", "0.2"),
        ("1", "0.4"),
        ("2", "0"),
    ]
    for column in ("label", "recording_label"):
        assert [each[column] for each in rows] == (["slow"] * 3 + ["fast"] * 3) * 2
    scored = json.loads(printed(capsys, "score", folder / "result.h5", folder / "new.csv", "--json"))
    assert (scored["accuracy"], scored["examples"], scored["groups"]) == (1, 12, 2)
    assert [(each["predicted"], each["windows"]) for each in scored["recordings"]] == [
        ("slow", 3),
        ("fast", 3),
    ] * 2
    assert "Whole recordings" in printed(capsys, "score", folder / "result.h5", folder / "new.csv")


def test_every_person_is_reported_and_stress_uses_the_one_left_out(windows):
    result, _ = windows
    assert sorted(each.name for each in result.card.breakdowns[0].rows) == list("0123456789")
    held_out = StressTest(result).held_out(load_dataset(result.experiment.data))
    assert (len(held_out), len(set(held_out.groups))) == (result.started.validation_examples, 1)


def test_a_script_is_refused_for_recordings(windows):
    result, folder = windows
    with pytest.raises(InputError, match="cannot put recordings in order"):
        export(result, folder / "label.py", what="script")
    read, refusal = reader_of(result.started.data, result.experiment.data)
    with pytest.raises(refusal, match="reads no recordings"):
        read(folder / "new.csv")
    np.save(folder / "x.npy", x := load_new(folder / "new.csv", result.started.data).x)
    assert np.array_equal(read(folder / "x.npy")[0], x)


def test_the_duration_alone_can_be_the_label(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("train.tsv", "test.tsv"):
        lengths = [(30, 60)[at % 2] + rng.integers(5) for at in range(30)]
        waves = (np.sin(np.linspace(0, 6.3, each) + rng.uniform(0, 6)).round(2) for each in lengths)
        rows = ("\t".join(map(str, [at % 2 + 1, *each])) for at, each in enumerate(waves))
        (tmp_path / name).write_text("\n".join(rows))
    data = {"path": tmp_path / "train.tsv", "test": tmp_path / "test.tsv"}
    result = finished(tmp_path, data, {"kind": "time_reverse"})
    assert result.finished.accuracy.test == 1
    np.save(
        tmp_path / "x.npy", [np.r_[rng.normal(size=steps), [np.nan] * (90 - steps)] for steps in (1, 31, 90)]
    )
    read, _ = reader_of(schema := result.started.data, result.experiment.data)
    assert np.array_equal(read(tmp_path / "x.npy")[0], load_new(tmp_path / "x.npy", schema).x)


def test_sounds_at_another_rate_are_scored_whatever_their_gain(tones):
    result, folder = tones
    assert result.finished.ignored == ("gain",)
    assert score(result, folder / "new").card.overall.value == 1
    files = [write_sound(folder / f"{gain}.flac", gain * tone(900, 0.15)) for gain in (0.05, 2)]
    scored = score(result, files)
    assert scored.predicted.tolist() == [0, 0]
    assert np.allclose(*scored.probabilities, atol=1e-3)
    export(result, folder / "report.html")


def test_an_export_reads_sounds_exactly_as_predict_does(tones):
    result, folder = tones
    write_sound(
        folder / "mixed" / "long.ogg",
        np.tile(tone(300, 1, 44100) * np.linspace(0, 1, 44100), (2, 1)).T,
        44100,
    )
    write_sound(folder / "mixed" / "deeper" / "short.mp3", tone(900, 0.1))
    write_sound(folder / "mixed" / "same.wav", tone(900, 0.1, 4000), 4000)
    read, _ = reader_of(result.started.data, result.experiment.data)
    (x, names), new = read(folder / "mixed"), load_new(folder / "mixed", result.started.data)
    assert np.array_equal(x, new.x) and names == [new.origins.recordings[at] for at in new.origins.of]
    assert len(x) > 3


def test_a_longer_sound_gets_one_answer_from_all_its_windows(tones, tmp_path, capsys):
    _, folder = tones
    # The loudest stretch has the other pitch.
    sound = np.r_[2 * tone(300, 0.2), np.zeros(3200), 0.3 * tone(900, 1)]
    write_sound(tmp_path / "new" / "high_dee_0.wav", sound)
    write_sound(tmp_path / "new" / "low_dee_0.wav", tone(300, 0.15))
    rows = printed(capsys, "predict", folder / "result.h5", tmp_path / "new", "--files").splitlines()
    assert rows[0] == "label,p(high),p(low),file" and [each[:3] for each in rows[1:]] == ["hig", "low"]
    scored = json.loads(printed(capsys, "score", folder / "result.h5", tmp_path / "new", "--json"))
    assert (scored["accuracy"], scored["examples"]) == (1, 2)


def with_tiny_whisper():
    file = Backbone.named("openai/whisper-tiny").own_file
    file.parent.mkdir(parents=True)
    save_file(tiny_whisper() | {"model.decoder.unused": np.zeros(3, np.float32)}, file)


def test_a_pretrained_encoder_stays_in_the_result(tones, tmp_path):
    with_tiny_whisper()
    result = finished(tmp_path, {"path": tones[1] / "old"}, {"kind": "gain"}, learner="pretrained")
    assert result.finished.learner.startswith("features of openai/whisper-tiny blended")
    assert set(result.backbone) == set(tiny_whisper())
    assert predict(result, tones[1] / "new").labels.tolist() == ["high"] * 3 + ["low"] * 3
    with pytest.raises(InputError, match="needs grey or colour images"):
        finished(tmp_path, {"path": tones[1] / "old"}, {"kind": "gain"}, pretrained="resnet18.a1_in1k")


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["kernels", "pretrained", "network"])
def test_the_exported_script_agrees_with_predict(learner, tones, tmp_path, capsys):
    with_tiny_whisper()
    kinds = ("gain", "time_shift", "pitch", "speed", "background_noise", "echo", "microphone")
    ignored = ({"kind": each, "depends": "no"} for each in kinds)
    result = finished(tmp_path, {"path": tones[1] / "old"}, *ignored, learner=learner, steps=20)
    export(result, tmp_path / "label.py", what="script")
    new = shutil.copytree(tones[1] / "new", tmp_path / "new")
    write_sound(new / "longer.wav", np.r_[tone(300), tone(900)])
    command = [sys.executable, tmp_path / "label.py", new]
    outputs = (
        subprocess.run(command, capture_output=True, text=True, check=True).stdout,
        printed(capsys, "predict", tmp_path / "result.h5", new),
    )
    ours, theirs = (
        np.loadtxt(io.StringIO(each), delimiter=",", skiprows=1, usecols=(1, 2)) for each in outputs
    )
    assert np.allclose(ours, theirs, atol=2e-3)
    assert (tmp_path / "label.model.onnx").exists()
