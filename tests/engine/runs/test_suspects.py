"""Shortcuts that nobody named are found, shown, saved and ignored. Honest data raises no alarm."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image
from safetensors.numpy import save_file
from scipy import ndimage

from asymmetry.engine.api import InputError, Run, audit, export, fit, load_model, probabilities, read_result
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.features.dinov2 import Dinov2Features
from asymmetry.engine.results import suspect_words
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.results.privacy import without_examples
from asymmetry.engine.results.summary import as_json, verdict
from asymmetry.engine.runs import pipeline
from asymmetry.engine.runs.ignoring import ignoring
from asymmetry.engine.runs.suspects import suspects_of
from asymmetry.engine.runs.switch import switched
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone
from asymmetry.engine.spec.events import Raced
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import experiment_text, parse_experiment
from asymmetry.engine.spec.learners import EFFORTS
from asymmetry.engine.suspects.heat import heat_map
from asymmetry.engine.symmetries.kinds.groups import Groups
from asymmetry.engine.symmetries.kinds.image_geometry import Flip
from asymmetry.engine.symmetries.kinds.parts import Band, Levels, Mark, Region, Stretch
from samples import CLASSES, tiny_dinov2

EXPERIMENT = Experiment(data={"path": "made up"}, training={"pretrained": "none"})
PICTURES = Schema(kind="images", shape=(3, 20, 20), classes=CLASSES, channels=("red", "green", "blue"))
SERIES = Schema(kind="series", shape=(2, 64), classes=CLASSES, channels=("left", "right"))
STEPS = np.arange(64)


def pictures(y, rng):
    """Clouds, which in one class are a little more streaked."""
    noise = rng.normal(size=(len(y), 3, 20, 20))
    x = np.stack(
        [
            ndimage.gaussian_filter(each, (1, 1.3 - 0.2 * k, 1.1 + 0.2 * k))
            for each, k in zip(noise, y, strict=True)
        ]
    )
    return np.float32(0.5 + x + rng.normal(0, 0.05, (len(y), 3, 1, 1)))


def series(y, rng):
    wave = np.sin(STEPS / 2 + rng.uniform(0, 7, (len(y), 2, 1))) * (0.2 + 0.7 * y[:, None, None])
    return np.float32(wave + rng.normal(size=(len(y), 2, 64)))


def tag(x, rng):
    x[:, :4, :4] = np.reshape([1, 0.9, 0], (3, 1, 1))


def sticker(x, rng):
    top, left = rng.integers(17, size=2)
    x[:, top : top + 3, left : left + 3] = np.reshape([1, 0, 1], (3, 1, 1))


def tint(x, rng):
    x[2] -= 0.6


def pulse(x, rng):
    x[1, 8:12] += 9


def hum(x, rng):
    x += 3 * np.sin(2 * STEPS + rng.uniform(0, 7))


def offset(x, rng):
    x[0] += 2


def planted(schema, plant, count=160):
    def draw(chances, seed):
        rng, y = np.random.default_rng(seed), np.arange(count) % 2
        x = (pictures if schema is PICTURES else series)(y, rng)
        has = np.arange(count) % 20 // 2 < 10 * np.take(chances, y)
        for each in np.flatnonzero(has):
            plant(x[each], rng)
        return Examples(x, y), has

    (train, has), (swapped, _) = draw((0.1, 0.9), 0), draw((1, 0), 1)
    return Dataset(schema, train), has, swapped


def run(dataset, experiment=EXPERIMENT):
    return Run(experiment, dataset=dataset, save=False).finish()


def accuracy(result, examples):
    return (probabilities(load_model(result), examples.x).argmax(axis=1) == examples.y).mean()


@pytest.fixture(scope="module")
def tagged():
    dataset, has, swapped = planted(PICTURES, tag)
    return run(dataset), dataset, has, swapped


@pytest.mark.parametrize(
    ("schema", "plant", "kind"),
    [
        (PICTURES, tag, "region"),
        (PICTURES, sticker, "mark"),
        (PICTURES, tint, "levels"),
        (SERIES, pulse, "stretch"),
        (SERIES, hum, "band"),
        (SERIES, offset, "offset"),
    ],
)
def test_a_planted_shortcut_comes_first_and_one_click_mends_it(schema, plant, kind):
    dataset, _, swapped = planted(schema, plant)
    result = run(dataset)
    first = result.suspects.found[0]
    assert first.alarm and first.symmetry.kind == kind and "may lean on a shortcut" in verdict(result)
    mended = ignoring(result, first.symmetry, dataset=dataset)
    assert accuracy(mended, swapped) > 0.8
    same = mended.suspects.named(first.name)
    assert same.after.accuracy >= same.before.accuracy and "shortcut" not in verdict(mended)
    assert parse_experiment(experiment_text(mended.experiment)).symmetry == mended.experiment.symmetry


@pytest.mark.parametrize("schema", [PICTURES, SERIES])
def test_honest_data_stays_calm(schema):
    result = run(planted(schema, lambda *_: None)[0])
    assert result.suspects.found and not any(each.alarm for each in result.suspects.found)
    assert "shortcut" not in verdict(result) and "Not checked" in suspect_words.scope(result)


def test_the_strip_lights_the_tag_and_is_saved_unless_examples_are_left_out(tagged, tmp_path):
    write_result(tagged[0], tmp_path / "r.h5")
    first = read_result(tmp_path / "r.h5").suspects.found[0]
    assert first.shares == pytest.approx({"no": 0.1, "yes": 0.9}) and first.label == "yes"
    assert first.strip.lit[:, :4, :4].all() and not first.strip.lit[:, 10:, 10:].any()
    assert set(first.strip.labels) == {"no", "yes"}
    assert without_examples(tagged[0]).suspects.found[0].strip is None


def test_a_heat_map_peaks_on_the_tag(tagged):
    result, dataset, has, _ = tagged
    heat = heat_map(load_model(result), dataset.train.x[has & (dataset.train.y == 1)][0])
    assert heat.shape == (20, 20) and max(np.unravel_index(heat.argmax(), heat.shape)) < 5


def test_a_mirror_does_not_bring_the_tag_back(tagged):
    mirror, corner = Flip(depends="no"), Region(depends="no")
    model = load_model(run(tagged[1], EXPERIMENT.model_copy(update={"symmetry": (mirror, corner)})))
    bare = tagged[1].train.x[~tagged[2]][:8]
    marked = bare.copy()
    for each in marked:
        tag(each, None)
    assert np.allclose(probabilities(model, marked), probabilities(model, bare), atol=1e-5)


def test_a_drawn_region_gets_its_worst_group_and_can_be_heeded_again(tagged):
    result, dataset, _, swapped = tagged
    mended = ignoring(result, Region(name="drawn", boxes=((0, 0, 0.3, 0.3),)), dataset=dataset)
    drawn = mended.suspects.named("drawn")
    assert drawn.after.accuracy > drawn.before.accuracy and accuracy(mended, swapped) > accuracy(
        result, swapped
    )
    assert switched(mended, "drawn", heed=True, dataset=dataset).suspects.named("drawn").after is None


def test_groups_are_ignored_by_neutral_heads_and_a_change_of_the_data_is_refused(tagged):
    result, dataset, has, swapped = tagged
    groups = Groups.of("tagged", has.astype(int))
    assert accuracy(ignoring(result, groups, dataset=dataset), swapped) > accuracy(result, swapped) + 0.15
    experiment = EXPERIMENT.model_copy(update={"symmetry": (groups.model_copy(update={"depends": "no"}),)})
    with pytest.raises(InputError, match="sorts 160 training examples, but there are now 100"):
        run(replace(dataset, train=dataset.train.take(np.arange(100))), experiment)
    with pytest.raises(ValueError, match="A network cannot ignore"):
        Experiment(data={"path": "made up"}, training={"steps": 5}, symmetry=[groups])


@pytest.fixture
def dinov2(monkeypatch):
    (file := Backbone.named(DEFAULT_BACKBONE).own_file).parent.mkdir(parents=True)
    save_file(tiny_dinov2(), file)
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], sides=(56,)))


def test_without_the_shortcut_pretrained_features_get_their_chance(dinov2):
    dataset = planted(PICTURES, lambda *_: None)[0]
    for row in np.flatnonzero(dataset.train.y):
        tag(dataset.train.x[row], None)
    result = run(dataset, Experiment(data={"path": "made up"}))
    assert [each.learner for each in result.all(Raced)] == ["kernels"]
    mended = ignoring(result, result.suspects.found[0].symmetry, dataset=dataset)
    assert [each.learner for each in mended.all(Raced)][:2] == ["kernels", "pretrained"]
    assert mended.suspects.found[0].after and accuracy(mended, dataset.train) > 0.6


def test_a_dinov2_shows_things_without_a_second_pass(tagged, dinov2, monkeypatch):
    passed, tokens = [], Dinov2Features._tokens
    monkeypatch.setattr(Dinov2Features, "_tokens", lambda own, x: passed.append(len(x)) or tokens(own, x))
    monkeypatch.setattr(pipeline, "suspects_of", lambda *given: passed.clear() or suspects_of(*given))
    result = run(tagged[1], Experiment(data={"path": "made up"}, training={"learner": "pretrained"}))
    assert "recurring things and backgrounds" in result.suspects.checked and passed == []


def test_a_stamp_raises_its_alarm_however_small_its_estimated_lean(tagged, monkeypatch):
    monkeypatch.setattr("asymmetry.engine.suspects.ranking.lean_on", lambda *_, **__: 0.05)
    found = run(
        tagged[1], Experiment(data={"path": "made up"}, training={"pretrained": "none"})
    ).suspects.found
    assert [(each.alarm, each.symmetry.kind) for each in found if each.alarm] == [("stamped", "region")]


def test_an_audit_tells_a_model_that_uses_the_tag_from_one_that_does_not(tagged):
    train = tagged[1].train

    def streaks(x):
        down, across = (x[:, :, 6:, 6:].diff(dim=dim).square().mean(dim=(1, 2, 3)) for dim in (2, 3))
        return 5 * (down / across).log()

    def alarms(odds):
        def model(x):
            return torch.stack([0 * (own := odds(torch.as_tensor(x))), own], dim=1)

        flip = [{"kind": "flip", "depends": "no"}]
        found = audit(model, flip, data=(train.x, train.y), check=False).suspects.found
        return [each.symmetry.kind for each in found if each.alarm]

    assert alarms(lambda x: 20 * (0.25 - x[:, 2, 1, 1])) == ["region"] and alarms(streaks) == []


def test_files_are_named_but_not_saved_and_their_format_is_a_suspect(tmp_path):
    dataset, has, _ = planted(PICTURES, tag, 80)
    names = []
    for at, (x, y) in enumerate(zip(dataset.train.x, dataset.train.y, strict=True)):
        names.append(f"{CLASSES[y]}/secret{at * 37 % 80}.{'bmp' if y else 'png'}")
        (tmp_path / "data" / CLASSES[y]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.uint8(255 * x.clip(0, 1)).transpose(1, 2, 0)).save(tmp_path / "data" / names[-1])
    experiment = Experiment(data={"path": tmp_path / "data"}, training={"pretrained": "none"})
    result = Run(experiment, out=tmp_path / "r.h5").finish()
    listed = {each["name"]: each for each in as_json(result)["suspects"]}
    assert set(listed["mark at the top left"]["examples"]) == set(np.array(names)[has])
    assert listed["format"]["alarm"] == "meaningless" and listed["format"]["hindrance"]
    assert "secret" not in read_result(tmp_path / "r.h5").suspects.model_dump_json()


def table(count=300):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=list("abc"))
    return frame, np.where(frame.a + frame.b + rng.normal(size=count) > 0, "yes", "no"), rng


@pytest.mark.parametrize("numeric", [False, True])
def test_a_perfect_leak_is_named_with_its_copy(numeric):
    frame, y, rng = table()
    y = (frame.a + rng.normal(size=len(y))).to_numpy() if numeric else y
    leak = (y if numeric else y == "yes") + rng.normal(0, 0.01, len(y))
    result = fit(frame.assign(refund=leak, cents=100 * leak), y)
    first = result.suspects.found[0]
    assert first.alarm == "alone" and set(first.columns) == {"refund", "cents"}


def test_missing_cells_are_a_suspect_and_the_columns_that_matter_are_calm():
    frame, y, rng = table()
    result = fit(frame.assign(c=frame.c.where((y == "yes") == (rng.random(len(y)) < 0.93))), y)
    first, *others = result.suspects.found
    assert first.subject == 'Whether "c" is missing' and first.alarm and first.label == "no"
    assert {each.name for each in others} == {"a", "b"} and not any(each.alarm for each in others)


def test_a_tie_that_differs_between_sites_is_marked():
    frame, y, _ = table(800)
    site = np.arange(len(y)) % 2
    frame["c"] += (y == "yes") * np.where(site, 3.0, 0.8)
    kept = [{"kind": "columns", "columns": ["c"], "depends": "yes"}]
    found = fit(frame, y, kept, environment=site, environments={"methods": []}).suspects.found
    (marked,) = (each for each in found if each.by_environment)
    assert marked.columns == ("c",) and marked.by_environment["1"] > marked.by_environment["0"] + 0.2


@pytest.mark.parametrize(
    ("schema", "symmetries"),
    [
        (PICTURES, [Region(), Mark(colour=(1, 0, 1)), Levels()]),
        pytest.param(SERIES, [Stretch(start=0.1, end=0.2), Band(low=0.3, high=0.35)], marks=pytest.mark.slow),
    ],
)
def test_an_exported_model_ignores_the_same_parts(schema, symmetries, tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    dataset, has, _ = planted(schema, sticker if schema is PICTURES else pulse, 60)
    kinds = [each.model_copy(update={"depends": "no"}) for each in (*symmetries, Groups.of("g", has * 1))]
    result = run(dataset, EXPERIMENT.model_copy(update={"symmetry": tuple(kinds)}))
    assert not result.finished.sampled
    export(result, tmp_path / "m.onnx")
    session, x = runtime.InferenceSession(tmp_path / "m.onnx"), dataset.train.x[:7]
    x = np.uint8(255 * x.clip(0, 1)) if schema is PICTURES else x
    exported = session.run(None, {session.get_inputs()[0].name: x})[0]
    assert np.allclose(exported, probabilities(load_model(result), x), atol=1e-3)
