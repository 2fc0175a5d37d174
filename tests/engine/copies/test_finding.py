import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from asymmetry.engine.copies import neighbours
from asymmetry.engine.copies.find import find_copies
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.symmetries.kind import Context, bind
from samples import IMAGES, SERIES, pairs_experiment, swap, table_of

SWAP = swap("a", "b")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def dataset_of(x, y=None):
    y = np.random.default_rng(1).integers(2, size=len(x)) if y is None else y
    if x.ndim == 2:
        return table_of(x, y)
    schema = SERIES if x.ndim == 3 else IMAGES
    schema = schema.model_copy(update={"shape": x.shape[1:], "channels": schema.channels[: x.shape[1]]})
    return Dataset(schema, Examples(x if x.dtype == np.uint8 else x.astype(np.float32), y))


def found_in(data, *symmetries):
    dataset = data if isinstance(data, Dataset) else dataset_of(data)
    experiment, context = pairs_experiment(symmetry=symmetries), Context(dataset.schema)
    return find_copies(dataset, experiment, bind(experiment.symmetry, context), context, CancelToken())


def assert_paired(found, count):
    """The last `count` examples are copies of the first, and there are no others."""
    assert (found.copies.examples, found.copies.clusters) == (2 * count, count)
    assert (found.groups[:count] == found.groups[-count:]).all()


def pictures(rng, count=60):
    smooth = ndimage.gaussian_filter(rng.normal(size=(count, 3, 24, 24)), (0, 1, 2, 2))
    return (110 + 30 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def as_jpeg(x):
    def one(image):
        Image.fromarray(image.transpose(1, 2, 0)).save(file := io.BytesIO(), "JPEG", quality=50)
        return np.asarray(Image.open(file)).transpose(2, 0, 1)

    return np.stack([one(each) for each in x])


def windows_of(recordings, stride=4, length=40):
    starts = range(0, recordings.shape[2] - length + 1, stride)
    return np.stack([each[:, start : start + length] for each in recordings for start in starts])


@pytest.mark.parametrize(
    ("change", "symmetries"),
    [
        (lambda x: x, []),
        (lambda x: x + np.random.default_rng(2).normal(0, 0.002, x.shape), []),
        (lambda x: x[:, [1, 0, 2, 3, 4, 5]], [SWAP]),
        (lambda x: x * [3, 3, 1, 1, 1, 1], [{"kind": "scale_columns", "columns": ["a", "b"]}]),
        (lambda x: x * [1, 1, -1, 1, 1, 1], [SWAP, {"kind": "columns", "columns": ["c"]}]),
    ],
    ids=["equal", "jittered", "swapped", "scaled", "free column"],
)
def test_copies_of_rows_are_found(rng, change, symmetries):
    x = rng.normal(size=(300, 6))
    x[::7, 5] = np.nan
    assert_paired(found_in(np.vstack([x, change(x[:20])]), *symmetries), 20)


@pytest.mark.parametrize(
    ("change", "symmetries"),
    [
        (lambda x: as_jpeg(x[..., ::-1]), [{"kind": "flip"}]),
        (lambda x: np.rot90(x, 1, (2, 3)) * 1.2, [{"kind": "flip"}, {"kind": "rotate"}]),
        (lambda x: ndimage.rotate(x, 73, (2, 3), reshape=False), [{"kind": "rotate", "steps": "any"}]),
    ],
    ids=["mirrored JPEG", "turned and brightened", "turned by any angle"],
)
def test_copies_of_images_are_found(rng, change, symmetries):
    x = pictures(rng)
    assert_paired(found_in(np.vstack([x, change(x[:10]).clip(0, 255).astype(np.uint8)]), *symmetries), 10)


def test_copies_of_series_are_found_under_several_symmetries_at_once(rng):
    x = rng.normal(size=(80, 2, 40))
    kinds = [{"kind": each} for each in ("time_reverse", "gain", "offset")]
    assert_paired(found_in(np.vstack([x, 2 * x[:10, :, ::-1] + 1]), *kinds), 10)


def test_the_search_by_cells_finds_copies_without_comparing_all_pairs(rng, monkeypatch):
    monkeypatch.setattr(neighbours, "CELL", 50)
    monkeypatch.setattr(neighbours, "SEARCHED_WHOLE", 600)
    x = rng.normal(size=(2500, 2, 32))
    assert_paired(found_in(np.vstack([x, x[:200] + rng.normal(0, 0.02, (200, 2, 32))])), 200)
    points = x[:, 0].astype(np.float32)
    pairs = sum(len(one) * len(other) for one, other in neighbours._Cells(points).meetings(points, points))
    assert pairs < 10 * neighbours.CELL * len(points)


@pytest.mark.parametrize("columns", [2, 3, 8])
@pytest.mark.parametrize("count", [30, 1000])
def test_independent_rows_have_no_copies(rng, columns, count):
    found = found_in(rng.normal(size=(count, columns)), SWAP, {"kind": "columns", "columns": ["a"]})
    assert (found.copies.examples, found.groups) == (0, None)


@pytest.mark.parametrize(("columns", "levels"), [(3, 2), (8, 2), (4, 5)])
def test_rows_that_coincide_among_few_possible_are_counted_but_stay_apart(rng, columns, levels):
    x = rng.integers(levels, size=(600, columns))
    repeats = np.unique(x, axis=0, return_counts=True)[1]
    found = found_in(x)
    assert found.groups is None
    assert found.copies.examples == found.copies.by_chance == repeats[repeats > 1].sum()


def test_repeated_rows_of_a_roomy_discrete_table_are_copies(rng):
    found = found_in(rng.integers(4, size=(60, 8)).repeat(5, axis=0))
    assert (found.copies.by_chance, found.copies.clusters) == (0, 60)


def test_tight_classes_are_no_copies(rng):
    modes = np.arange(80) % 4
    x = rng.normal(size=(4, 8))[modes] + rng.normal(0, 0.01, (80, 8))
    assert found_in(dataset_of(x, modes % 2)).copies.examples == 0


def test_test_examples_and_other_labels_are_counted(rng):
    x, y = rng.normal(size=(100, 5)), np.arange(100) % 2
    train = dataset_of(np.vstack([x, x[:3, [1, 0, 2, 3, 4]]]), np.r_[y, 1 - y[:3]])
    test = dataset_of(np.vstack([x[50:55], rng.normal(size=(20, 5))]), np.r_[y[50:55], y[:20]]).train
    copies = found_in(replace(train, test=test), SWAP).copies
    assert (copies.examples, copies.other_label, copies.in_test, copies.parted) == (16, 6, 5, 0)


def test_copies_merge_the_users_groups(rng):
    x = rng.normal(size=(100, 5))
    x[99] = x[0]
    dataset = dataset_of(x)
    groups = found_in(replace(dataset, train=replace(dataset.train, groups=np.arange(100) // 10))).groups
    assert np.bincount(groups).tolist() == [20, *[10] * 8]


def test_copies_that_would_join_all_groups_leave_them_as_they_are(rng):
    x = rng.normal(size=(100, 5))
    x[::10] = x[0]
    dataset = dataset_of(x)
    found = found_in(replace(dataset, train=replace(dataset.train, groups=np.arange(100) // 10)))
    assert (found.groups, found.copies.parted) == (None, 10)


@pytest.mark.parametrize("standardised", [False, True])
def test_overlapping_windows_are_grouped_by_recording(rng, standardised):
    x = windows_of(rng.normal(size=(8, 2, 76)).cumsum(axis=2))
    if standardised:
        x = (x - x.mean(axis=2, keepdims=True)) / x.std(axis=2, keepdims=True)
    order = rng.permutation(80)
    found = found_in(x[order].round(4))
    assert (found.windows.examples, found.windows.clusters, found.windows.parted) == (80, 8, 0)
    assert len(set(zip(found.groups, order // 10, strict=True))) == 8


def test_the_windows_of_one_recording_are_kept_in_stretches(rng):
    found = found_in(windows_of(rng.normal(size=(1, 1, 836))))
    assert found.windows.parted == 200
    assert np.count_nonzero(np.diff(found.groups)) == len(set(found.groups)) - 1 >= 10


def test_windows_within_the_users_groups_are_no_news(rng):
    dataset = dataset_of(windows_of(rng.normal(size=(8, 1, 76))))
    found = found_in(replace(dataset, train=replace(dataset.train, groups=np.arange(80) // 10)))
    assert (found.windows.examples, found.groups) == (0, None)


def test_flat_stretches_and_sines_are_no_overlap(rng):
    padded = np.pad(rng.normal(size=(100, 1, 20)), ((0, 0), (0, 0), (20, 20)))
    sines = np.sin(rng.uniform(0.3, 0.4, (500, 1, 1)) * np.arange(60) + rng.uniform(0, 7, (500, 1, 1)))
    assert found_in(padded).windows.examples == found_in(sines).windows.examples == 0


def test_frames_of_one_recording_stay_together_unless_the_user_parts_them(rng, tmp_path):
    for at, picture in enumerate(rng.integers(0, 255, (48, 8, 8), dtype=np.uint8)):
        (folder := tmp_path / "ab"[at // 24]).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / f"{at % 24 // 4}_{at % 4}.png")
    found = found_in(load_dataset(DataSpec(path=tmp_path)))
    assert found.groups.tolist() == np.repeat(range(12), 4).tolist() and found.copies.examples == 0
    assert found_in(load_dataset(DataSpec(path=tmp_path, group=".*/.+"))).groups is None
