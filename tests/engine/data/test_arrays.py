import gzip
import struct

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.idx import read_idx
from asymmetry.engine.data.load import load_new

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 3, 8, 10), np.uint8)
Y = np.array([0, 1] * 3)


@pytest.fixture(params=["npz", "h5"])
def save(request, tmp_path):
    def saved(name="data", /, **arrays):
        path = tmp_path / f"{name}.{request.param}"
        if request.param == "npz":
            np.savez_compressed(path, **arrays)
            return path
        with h5py.File(path, "w") as file:
            for key, array in arrays.items():
                file[key] = array.astype(object) if array.dtype.kind == "U" else array
        return path

    return saved


def idx(array, code=0x08):
    return struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape) + array.tobytes()


@pytest.mark.parametrize(
    "layout",
    [lambda x: x, lambda x: x.transpose(0, 2, 3, 1), np.asfortranarray, lambda x: x.astype(">f8")],
    ids=["channels first", "channels last", "Fortran order", "big-endian floats"],
)
def test_images(layout, save, load):
    data = load(save(x=layout(PIXELS), y=Y))
    assert data.train.x.dtype == np.uint8
    assert_array_equal(data.train.x, PIXELS)
    assert data.schema.classes == ("0", "1")


def test_the_kinds_settle_what_three_axes_mean(save, load):
    path = save(x=PIXELS[:, 0] / 255, y=Y)
    assert load(path, kinds={"images"}).schema.shape == (1, 8, 10)
    assert load(path, kinds={"series"}).schema.shape == (8, 10)
    assert load(path, kinds={"series"}, kind="images").schema.kind == "images"
    assert_allclose(load(path, kind="series", channels=10).train.x, PIXELS[:, 0].swapaxes(1, 2) / 255, 1e-6)


def test_pixels_are_scaled_by_the_training_data_alone(save, load):
    x = PIXELS / 127.5 - 1
    data = load(save(x=x, y=Y), test=save("test", x=x * 3, y=Y))
    assert_allclose(data.train.x, PIXELS / 255, atol=1e-6)
    assert_allclose(data.test.x, (x * 3 + 1) / 2, atol=1e-6)
    assert "Check their scale" in data.notes[0]


def test_new_images_on_the_other_usual_scale_or_alone(save, load, tmp_path):
    schema = load(save(x=PIXELS, y=Y)).schema
    assert_array_equal(load_new(save("new", pictures=PIXELS / 255), schema).x, PIXELS)
    np.save(tmp_path / "one.npy", PIXELS[2].transpose(1, 2, 0))
    assert_array_equal(load_new(tmp_path / "one.npy", schema).x, PIXELS[2:3])


def test_large_images_are_scaled_down(save, load):
    data = load(save(x=np.full((6, 300, 300), 200, np.uint8), y=Y))
    assert_array_equal(data.train.x, np.full((6, 1, 224, 224), 200))


def test_a_table_with_named_arrays(save, load, write):
    x = np.random.default_rng(0).normal(size=(6, 3)).astype(np.float32)
    path = save(values=x, kind=np.array(["é", "b"] * 3), site=Y + 5, person=np.arange(6) // 2)
    data = load(path, label="kind", environment="site", group="person")
    assert_array_equal(data.train.x, x)
    assert (data.schema.classes, data.environments) == (("b", "é"), ("5", "6"))
    assert data.train.groups.tolist() == [0, 0, 1, 1, 2, 2]
    assert_array_equal(load_new(save("new", x=x), data.schema).x, x)
    assert_array_equal(load_new(write(pd.DataFrame(x, columns=list("abc"))), data.schema).x, x)


@pytest.mark.parametrize("shape", [(6, 4), (6, 2, 20), (6, 3, 8, 8)])
def test_training_and_test_in_one_file(shape, save, load):
    x = np.random.default_rng(0).random(shape, np.float32)
    path = save(x_train=x, y_train=np.eye(2)[Y], x_test=x[:3], y_test=Y[:3])
    for data in (guessed := load(path), load(path, **guessed.guesses)):
        assert_array_equal(data.train.y, Y)
        assert_array_equal(data.test.x, x[:3])
        assert_array_equal(data.test.y, Y[:3])


@pytest.mark.parametrize(
    ("arrays", "said"),
    [
        ({"x": PIXELS}, "one of labels"),
        ({"x": PIXELS, "y": Y[:5]}, "there are 6 examples"),
        ({"x": PIXELS, "y": np.ones((6, 2))}, "several values"),
        ({"x": PIXELS[None], "y": Y}, "1 × 6 × 3 × 8 × 10"),
        ({"x": PIXELS * 1j, "y": Y}, "not real numbers"),
        (
            {"x": np.where(PIXELS[0, 0, 0, 0] == PIXELS, np.inf, 1), "y": Y},
            "example 1: a pixel is missing or",
        ),
        ({"x": np.full((6, 2), np.inf), "y": Y}, "infinite"),
        ({"x": np.zeros((0, 4)), "y": Y[:0]}, "0 × 4"),
    ],
)
def test_arrays_that_will_not_do(arrays, said, save, refusal):
    assert said in refusal(save(**arrays))


def test_python_objects_are_not_loaded(tmp_path, refusal):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    np.savez(tmp_path / "a.npz", x=PIXELS, y=np.array([Trap()] * 6))
    assert "Python objects" in refusal(tmp_path / "a.npz")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("way", ["link", "soft link", "storage", "virtual"])
def test_hdf5_reads_no_other_file(way, tmp_path, refusal, write):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["x"] = PIXELS
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["y"] = Y
        if way == "storage":
            raw = write(PIXELS.tobytes(), "raw")
            file.create_dataset("x", PIXELS.shape, "u1", external=[(str(raw), 0, PIXELS.size)])
        elif way == "virtual":
            layout = h5py.VirtualLayout(PIXELS.shape, "u1")
            layout[:] = h5py.VirtualSource(other, "x", PIXELS.shape)
            file.create_virtual_dataset("x", layout)
        else:
            file["away"] = h5py.ExternalLink(other, "/")
            file["x"] = h5py.SoftLink("/away/x") if way == "soft link" else h5py.ExternalLink(other, "x")
    assert "are not followed" in refusal(tmp_path / "a.h5")


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_idx_finds_its_labels_and_proposes_the_test_file(pack, write, load, refusal):
    path = write(pack(idx(PIXELS[:, 0, :, :8])), "train-images-idx3-ubyte.gz")
    assert "train-labels-idx1-ubyte" in refusal(path)
    write(pack(idx(Y.astype(np.uint8))), "train-labels-idx1-ubyte")
    test = write(b"unread", "t10k-images-idx3-ubyte.gz")
    data = load(path)
    assert_array_equal(data.train.x, PIXELS[:, :1, :, :8])
    assert_array_equal(data.train.y, Y)
    assert (data.test, data.outline.proposals) == (None, {"test": str(test)})


def test_idx_of_wider_numbers(write):
    assert read_idx(write(idx(np.array([-300, 7], ">i2"), 0x0B), "a.idx")).tolist() == [-300, 7]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (idx(PIXELS)[:-1], "cut short"),
        (gzip.compress(idx(PIXELS))[:-9], "cut short"),
        (idx(PIXELS) + b"x", "longer than its header"),
        (b"<html>", "does not start as"),
        (struct.pack(">HBB3I", 0, 8, 3, 2**31, 2**31, 28), "the limit is"),
    ],
    ids=["short", "short gzip", "long", "not idx", "huge"],
)
def test_damaged_idx(content, said, write):
    with pytest.raises(InputError, match=said):
        read_idx(write(content, "a.idx"))


def test_a_symmetry_of_channels_makes_square_arrays_series(save, load):
    path = save(x=np.ones((len(Y), 8, 8)), y=Y)
    assert (load(path).schema.kind, load(path, kinds={"series", "images"}).schema.kind) == (
        "images",
        "series",
    )
