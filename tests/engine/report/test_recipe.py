"""The recipe follows the verdicts, and its code does what our own transformations do."""

import ast
import json
import random
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from asymmetry.engine.api import Augmenter, Context, InputError, export, read_result, recipe
from asymmetry.engine.audit.amounts import Amounts
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.report.recipe.advice import has_recipe
from asymmetry.engine.report.sheets import SHEETS
from asymmetry.engine.results.findings import unseen
from audited import (
    CLASSES,
    LIGHT,
    MIRROR,
    SWAPS_SIDES,
    UPSIDE_DOWN,
    Spotter,
    judged_result,
    spots_dataset,
    turning,
)
from samples import SERIES, pairs_dataset, swap

SPOTS = spots_dataset()
X, Y = torch.as_tensor(SPOTS.train.x) / 255, torch.as_tensor(SPOTS.train.y)
DIM_SIDES = {
    "verdict": "depends",
    "affected": (turning("left", "middle", 0.3),),
    "safe": (1, 1.732),
    "safe_by_class": {"left": (1, 1.732), "middle": (0.3333, 3), "right": (0.5774, 3)},
}


def advised(table, evidence, dataset=SPOTS):
    return recipe(judged_result(dataset, (table, evidence))).augmentations[0]


@pytest.mark.parametrize(
    ("evidence", "advice", "classes"),
    [
        ({}, "use", CLASSES),
        ({"inert": True}, "needless", CLASSES),
        ({"verdict": "unclear"}, "avoid", ()),
        ({"occurrence": 0.1}, "try", CLASSES),
        ({"verdict": "depends"}, "avoid", ()),
        (SWAPS_SIDES, "swap", ("middle",)),
        (SWAPS_SIDES | {"too_small": ("middle",)}, "swap", ()),
        (SWAPS_SIDES | {"affected_classes": 3}, "swap", ()),
        (SWAPS_SIDES | {"affected": (turning("left", "right"),)}, "limit", ("middle",)),
        (
            SWAPS_SIDES | {"affected": (turning("left", "right", 0.3), turning("right", "left", 0.3))},
            "limit",
            ("middle",),
        ),
    ],
)
def test_the_advice_follows_the_evidence(evidence, advice, classes):
    each = advised(MIRROR, evidence)
    assert (each.advice, tuple(each.classes)) == (advice, classes)
    assert each.swaps == ({"left": "right", "right": "left"} if advice == "swap" else {})
    assert sorted([*each.classes, *each.swaps, *each.avoid]) == list(CLASSES)


def test_only_a_change_that_undoes_itself_swaps_labels():
    assert not advised({"kind": "rotate"}, SWAPS_SIDES).swaps
    assert advised({"kind": "rotate", "steps": 2}, SWAPS_SIDES).swaps


def test_ranges_are_the_safe_ones_and_a_weakly_tested_class_gets_that_of_all():
    assert advised(LIGHT, {}).range == (0.3333, 3)
    each = advised(LIGHT, DIM_SIDES)
    assert (each.range, each.classes) == (DIM_SIDES["safe"], DIM_SIDES["safe_by_class"])
    assert advised(LIGHT, DIM_SIDES | {"too_small": ("middle",)}).classes["middle"] == DIM_SIDES["safe"]


def test_the_augmenter_keeps_each_class_within_its_range():
    x, y = X.repeat(5, 1, 1, 1), Y.repeat(5)
    moved, labels = Augmenter(judged_result(SPOTS, (LIGHT, DIM_SIDES)))(x, y)
    factors = moved[:, 2, 0, 0] / x[:, 2, 0, 0]
    for at, (low, high) in enumerate(DIM_SIDES["safe_by_class"].values()):
        assert (float(factors[y == at].min()), float(factors[y == at].max())) == pytest.approx(
            (low, high), rel=0.08
        )
    assert torch.equal(labels, y)


def test_the_augmenter_swaps_labels_with_the_mirror():
    moved, labels = Augmenter(judged_result(SPOTS, (MIRROR, SWAPS_SIDES), (UPSIDE_DOWN, {})))(
        SPOTS.train.x, Y
    )
    assert torch.equal(Spotter()(moved).argmax(dim=1), labels) and 15 < (labels != Y).sum() < 45


def losing(share):
    """Of an accuracy of 0.8, once the change comes."""
    return {"accuracy": 0.8, "exposure": {"share": share, "low": share, "high": share}}


@pytest.mark.parametrize(
    ("evidence", "chance"),
    [
        (losing(-0.02), 1),
        (losing(0.24), 0.5),
        (losing(0.8), 0.1),
        (losing(0.8) | {"shortcut": True}, 1),
        (losing(0.8) | SWAPS_SIDES, 0.5),
        (losing(0) | {"verdict": "unclear"}, 0),
    ],
)
def test_a_change_is_applied_less_often_the_further_it_lies_from_the_data(evidence, chance):
    assert advised(MIRROR, evidence).chance == chance


def test_the_augmenter_follows_the_chance():
    x, y = X.repeat(10, 1, 1, 1), Y.repeat(10)
    moved, _ = Augmenter(judged_result(SPOTS, (LIGHT, losing(0.36))))(x, y)
    assert (moved != x).flatten(1).any(dim=1).float().mean() == pytest.approx(0.3, abs=0.06)


def test_classes_that_turn_into_each_other_are_swapped_whatever_their_own_cost():
    pair = (
        turning(*names, 0.1).model_copy(update={"swapped": 0.9})
        for names in (("left", "right"), ("right", "left"))
    )
    assert advised(MIRROR, SWAPS_SIDES | {"affected": tuple(pair)}).advice == "swap"


def test_it_is_exported_as_json_and_as_a_table(tmp_path):
    result = judged_result(pairs_dataset(), (swap("a", "b"), {"verdict": "depends"}), (swap("c", "d"), {}))
    export(result, tmp_path / "recipe.json", "recipe")
    written = json.loads((tmp_path / "recipe.json").read_text())["augmentations"]
    assert [(each["name"], each["advice"]) for each in written] == [("ab", "avoid"), ("cd", "use")]
    assert [row[:3] for row in SHEETS["recipe"](result).rows] == [
        ["ab", "avoid", "–"],
        ["cd", "use", "freely for every class"],
    ]


def test_what_cannot_be_exported_is_refused(tmp_path):
    series = judged_result(
        Dataset(SERIES, Examples(np.zeros((2, *SERIES.shape)), np.arange(2))), ({"kind": "gain"}, {})
    )
    images = judged_result(SPOTS, (LIGHT, {}))
    for result, name, what, message in (
        (series, "a.py", "torchvision", "is for images"),
        (images, "torchvision.py", "torchvision", "would hide the module"),
        (images, "a.json", "albumentations", "End the file in .py"),
        (replace(images, events=[]), "a.json", "recipe", "holds no verdicts"),
    ):
        with pytest.raises(InputError, match=message):
            export(result, tmp_path / name, what)
        assert not (tmp_path / name).exists()


@pytest.mark.parametrize("library", ["torchvision", "albumentations"])
def test_names_stay_text(tmp_path, library):
    names = ('"""\nimport os #', "'); boom('", "{x}\\ é\u2028")
    dataset = replace(SPOTS, schema=SPOTS.schema.model_copy(update={"classes": names}))
    swaps = SWAPS_SIDES | {"affected": (turning(*names[:2]), turning(*names[1::-1]))}
    result = judged_result(
        dataset,
        (MIRROR | {"name": names[0]}, swaps),
        ({"name": names[1], "kind": "permute_channels", "cyclic": True}, {}),
    )
    export(replace(result, title=names[0]), tmp_path / "augment.py", library)
    nodes = list(ast.walk(ast.parse((tmp_path / "augment.py").read_text())))
    assert {each.value for each in nodes if isinstance(each, ast.Constant)} >= set(names)
    assert not {"os", "boom", "x"} & {getattr(each, "id", getattr(each, "name", "")) for each in nodes}


@pytest.fixture(params=["torchvision", "albumentations"])
def generated(request, tmp_path, monkeypatch):
    """Gives a result's `augment`, for our tensors, and the rest of its file."""
    for name in ("NO_ALBUMENTATIONS_UPDATE", "ALBUMENTATIONS_OFFLINE", "ALBUMENTATIONS_NO_TELEMETRY"):
        monkeypatch.setenv(name, "1")
    try:
        __import__(request.param)
    except (ImportError, RuntimeError):  # torchvision raises the latter beside another build of torch.
        pytest.skip(f"needs {request.param}")
    random.seed(0)
    torch.manual_seed(0)

    def load(result):
        export(result, tmp_path / "augment.py", request.param)
        names = runpy.run_path(tmp_path / "augment.py")
        if request.param == "torchvision":
            return names["augment"], names

        def augment(image, label):
            moved, label = names["augment"](image.permute(1, 2, 0).contiguous().numpy(), label)
            return torch.as_tensor(moved.copy()).permute(2, 0, 1), label

        return augment, names

    return load


def test_the_code_swaps_labels_and_limits_classes(generated):
    augment, _ = generated(judged_result(SPOTS, (MIRROR, SWAPS_SIDES), (UPSIDE_DOWN, {}), (LIGHT, DIM_SIDES)))
    moved, labels = zip(*map(augment, X, Y), strict=True)
    assert Spotter()(torch.stack(moved)).argmax(dim=1).tolist() == list(labels) != Y.tolist()
    factors = torch.stack(moved).mean(dim=(1, 2, 3)) / X.mean(dim=(1, 2, 3))
    assert 0.99 < factors[Y == 0].min() < factors[Y == 0].max() < 1.74 < factors[Y == 1].max()
    assert augment(X[1], "middle")[1] == "middle"


def test_what_is_never_seen_is_applied_but_not_among_what_is_safe(generated):
    result = judged_result(SPOTS, (LIGHT, {"occurrence": 0}))
    augment, names = generated(result)
    (advised,) = recipe(result).augmentations
    assert advised.range is None and "nothing vouches" in advised.reason
    assert "Jitter" in repr(names["UNVERIFIED"]) and "Jitter" not in repr(names["transform"])
    assert not torch.equal(augment(X[0], 0)[0], X[0])


def test_the_code_follows_the_chance(generated):
    augment, _ = generated(judged_result(SPOTS, (LIGHT, losing(0.36))))
    changed = [not torch.equal(augment(X[0], 0)[0], X[0]) for _ in range(400)]
    assert np.mean(changed) == pytest.approx(0.3, abs=0.07)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_each_worker_and_epoch_of_a_data_loader_has_draws_of_its_own(generated):
    augment, _ = generated(judged_result(SPOTS, (LIGHT, {})))
    loader = torch.utils.data.DataLoader(
        [X[0]] * 8,
        collate_fn=lambda batch: augment(batch[0], 0)[0],
        num_workers=2,
        multiprocessing_context="fork",
    )
    assert len({float(image.sum()) for _ in range(2) for image in loader}) == 16


def test_the_amounts_of_two_changes_are_drawn_apart(generated):
    augment, _ = generated(judged_result(SPOTS, (LIGHT, {}), ({"kind": "contrast"}, {})))
    grey = torch.tensor([0.2, 0.3]).repeat(3, 12, 6)
    drawn = torch.stack([augment(grey, 0)[0] for _ in range(300)]).flatten(1)
    assert abs(np.corrcoef(drawn.mean(dim=1), drawn.std(dim=1) / drawn.mean(dim=1))[0, 1]) < 0.2


def blobs():
    """Lopsided, smooth and clear of the edges, so that each amount of each change looks different."""
    down, across = torch.meshgrid(torch.arange(40.0), torch.arange(40.0), indexing="ij")
    spots = [
        (-((down - row) ** 2 + (across - column) ** 2) / 10).exp()
        for row, column in ((12, 21), (23, 27), (25, 15))
    ]
    image = 0.3 * torch.stack(spots) + 0.15 * sum(spots)
    return Dataset(
        SPOTS.schema.model_copy(update={"shape": (3, 40, 40)}),
        Examples(image[None].numpy(), np.zeros(1, int)),
    )


@pytest.mark.parametrize(
    ("table", "limits"),
    [
        ({"kind": "rotate", "degrees": 40}, (-10, 30)),
        ({"kind": "rotate", "steps": "any"}, (-45, 90)),
        ({"kind": "rotate"}, (0, 90)),
        ({"kind": "scale", "factor": 1.44}, (1, 1.2)),
        ({"kind": "shear", "degrees": 40}, (-10, 30)),
        ({"kind": "translate", "fraction": 0.1, "axis": "horizontal"}, (-0.075, 0.075)),
        ({"kind": "translate", "fraction": 0.1, "axis": "vertical"}, (-0.075, 0.075)),
        ({"kind": "brightness", "factor": 2.25}, (0.6667, 2.25)),
        ({"kind": "contrast", "factor": 2.25}, (0.4444, 1)),
        ({"kind": "hue", "degrees": 120}, (-30, 90)),
        ({"kind": "blur", "sigma": 3}, (0, 1.5)),
    ],
    ids=str,
)
def test_its_ranges_mean_what_ours_do(generated, table, limits):
    """Each image that the library makes is matched to the nearest amount of ours."""
    dataset = blobs()
    result, image = (
        judged_result(dataset, (table, {"verdict": "depends", "safe": limits})),
        torch.as_tensor(dataset.train.x),
    )
    symmetry = result.experiment.symmetry[0].build(Context(dataset.schema))
    amounts = Amounts.of(symmetry)
    draws, values = ([getattr(each, key) for each in amounts.stops] for key in ("draw", "amount"))
    fine = np.linspace(draws[0], draws[-1], 161) if amounts.is_continuous else np.array(draws)
    u = amounts.pinned(torch.zeros(len(fine), symmetry.draws), torch.tensor(fine).float()[:, None])
    ours = symmetry.apply(image.expand(len(fine), -1, -1, -1), u).clamp(0, 1).flatten(1)
    augment, _ = generated(result)
    theirs = torch.stack([augment(image[0], 0)[0] for _ in range(150)]).flatten(1)
    matched = np.interp(fine[torch.cdist(theirs, ours).argmin(dim=1)], draws, values)
    # albumentations rounds a slide towards zero, and so stops a pixel short.
    slack = 1.01 / 40 if table["kind"] == "translate" else 0.1 * (limits[1] - limits[0])
    assert (matched.min(), matched.max()) == pytest.approx(limits, abs=slack)


def test_the_code_of_the_other_kinds_does_as_much_as_ours(generated):
    grey = torch.full((3, 12, 12), 0.5) + torch.tensor([-0.1, 0, 0.1])[:, None, None]

    def images(table):
        augment, names = generated(judged_result(SPOTS, (table, {})))
        assert names["LEFT_OUT"] == ()
        return torch.stack([augment(grey, 0)[0] for _ in range(200)])

    assert (images({"kind": "noise", "sigma": 0.1}) - grey).std(dim=(1, 2, 3)).max() == pytest.approx(
        0.1, rel=0.12
    )
    assert (images({"kind": "erase", "fraction": 0.5}) == 0).float().mean(
        dim=(1, 2, 3)
    ).max() == pytest.approx(0.25)
    assert images({"kind": "invert"})[:, 0, 0, 0].unique().tolist() == pytest.approx([0.4, 0.6])
    assert len(images({"kind": "permute_channels"})[:, :, 0, 0].unique(dim=0)) == 6
    assert generated(judged_result(SPOTS, ({"kind": "permute_channels", "cyclic": True}, {})))[1][
        "LEFT_OUT"
    ] == ("permute_channels",)


@pytest.mark.parametrize(
    "path",
    sorted(Path(__file__).parents[1].glob("results/format*/*.h5")),
    ids=lambda each: f"{each.parent.name}-{each.stem}",
)
def test_a_released_result_has_a_recipe_if_it_has_verdicts(path):
    result = read_result(path)
    advice = {name: each for name, each, *_ in SHEETS["recipe"](result).rows}
    assert bool(advice) == has_recipe(result)
    assert all(
        (each == "use") == (name in result.finished.invariant and name not in unseen(result))
        for name, each in advice.items()
    )
