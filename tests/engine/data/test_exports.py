"""Data as other tools export it."""

import io
import json

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pyarrow import parquet
from scipy.io import savemat

from asymmetry.engine.data.annotations import annotations_of
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.spec import DataSpec

CLASSES = ("bar", "dot", "post")


def png(level):
    Image.new("L", (6, 6), level).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def assert_right(examples, data, numbers):
    """Each image is as bright as its number, whose remainder gives its class."""
    assert (data.schema.classes, sorted(examples.x[:, 0, 0, 0])) == (CLASSES, list(numbers))
    assert examples.y.tolist() == (examples.x[:, 0, 0, 0] % 3).tolist()


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.json", lambda frame: frame.to_json(orient="records")),
        ("a.jsonl", lambda frame: frame.to_json(orient="records", lines=True) + "\n"),
        ("a.jsonl", lambda frame: frame.to_json(orient="records", indent=1)),
        ("a.json", lambda frame: json.dumps(frame.to_dict("list")).encode("utf-16")),
        ("a.json", lambda frame: json.dumps({"version": 1, "rows": frame.to_dict("records")})),
    ],
)
def test_json_reads_as_the_csv(name, form, birds, write, load):
    found, clean = load(write(form(birds), name)), load(write(birds))
    assert (found.schema.columns, found.schema.classes) == (clean.schema.columns, clean.schema.classes)
    assert_array_equal(found.train.x, clean.train.x)


def test_json_that_will_not_do_is_named(write, refusal):
    assert "a.jsonl, line 3: this is no JSON" in refusal(write('{"a": 1}\n\n{"a": }', "a.jsonl"))
    assert "Give its name the ending .jsonl" in refusal(write('{"a": 1}\n{"a": 2}', "a.json"))
    assert "holds no records" in refusal(write('{"rate": 50}', "a.json"))


def task(name, label):
    def annotation(choice, **more):
        return {"result": [{"from_name": "sort", "type": "choices", "value": {"choices": [choice]}}], **more}

    annotations = [annotation("slip", was_cancelled=True), annotation(label)]
    return {"data": {"image": f"/data/upload/1/0a1b2c3d-{name}"}, "annotations": annotations}


def coco(labels):
    return {
        "images": [{"id": at, "file_name": name} for at, name in enumerate(labels)],
        "categories": [{"id": at + 1, "name": name} for at, name in enumerate(CLASSES)],
        "annotations": [
            {"image_id": at, "category_id": CLASSES.index(each) + 1}
            for at, each in enumerate(labels.values())
        ]
        * 2,
    }


def info(labels):
    return {
        "files": [{"path": name, "label": {"type": "label", "label": each}} for name, each in labels.items()]
    }


def boxes(ending, form):
    return lambda labels: {f"labels/{name[:-4]}{ending}": form(each) for name, each in labels.items()}


LABELS = {
    "Hugging Face": lambda labels: {
        "metadata.jsonl": "\n".join(
            json.dumps({"file_name": name, "label": each}) for name, each in labels.items()
        )
    },
    "Label Studio": lambda labels: {"project-1.json": json.dumps([task(*each) for each in labels.items()])},
    "Edge Impulse": lambda labels: {"info.labels": json.dumps(info(labels))},
    "COCO": lambda labels: {"_annotations.coco.json": json.dumps(coco(labels))},
    "by name": lambda labels: {"labels.json": json.dumps(labels)},
    "YOLO": boxes(".txt", lambda each: f"{CLASSES.index(each)} 0.5 0.5 0.1 0.1\n" * 2),
    "VOC": boxes(".xml", "<annotation><object><name>{}</name></object></annotation>".format),
}


@pytest.mark.parametrize("tool", LABELS)
def test_a_tool_gives_the_labels_of_images(tool, write, load):
    folder = write(f"names: [{', '.join(CLASSES)}]", "set/data.yaml").parent
    for part, numbers in {"training": range(12), "testing": range(12, 18)}.items():
        for at in numbers:
            write(png(at), f"set/{part}/p{at}.png")
        for name, content in LABELS[tool]({f"p{at}.png": CLASSES[at % 3] for at in numbers}).items():
            write(content, f"set/{part}/{name}")
    data = load(folder)
    assert_right(data.train, data, range(12))
    assert_right(data.test, data, range(12, 18))


def test_images_with_boxes_of_several_classes_are_refused(write, refusal):
    for at in range(6):
        write(png(at), f"set/images/{at}.png")
        folder = write("0 .5 .5 .1 .1\n1 .2 .2 .1 .1", f"set/labels/{at}.txt").parents[1]
    write("cat\ndog", "set/labels/classes.txt")
    assert "6 images have several labels" in refusal(folder)


def test_flat_parts_take_their_classes_from_the_names(write, load):
    for at in range(18):
        folder = write(
            png(at), f"set/{'training' if at < 12 else 'testing'}/{CLASSES[at % 3]}.f{at}.png"
        ).parents[1]
    data = load(folder)
    assert_right(data.train, data, range(12))
    assert_right(data.test, data, range(12, 18))
    new = load_new(folder / "testing", data.schema, graded=True)
    found, _ = annotations_of(new.manifest, data.schema, DataSpec(path=folder))
    assert found.labels.tolist() == (new.x[found.rows, 0, 0, 0] % 3).tolist() and len(found.rows) == 6


@pytest.mark.parametrize("listed", [False, True])
def test_edge_impulse_samples(listed, write, load):
    x, sensors = np.random.default_rng(0).normal(size=(12, 20, 2)), [{"name": "accX"}, {"name": "accY"}]
    for part, numbers in {"training": range(8), "testing": range(8, 12)}.items():
        labels = {
            f"{'x' if listed else CLASSES[at // 2 % 2]}.{at:02}.s_1.json": CLASSES[at // 2 % 2]
            for at in numbers
        }
        for at, name in zip(numbers, labels, strict=True):
            payload = {"interval_ms": 20, "sensors": sensors, "values": x[at].tolist()}
            folder = write(json.dumps({"payload": payload}), f"set/{part}/{name}").parents[1]
        if listed:
            write(json.dumps(info(labels)), f"set/{part}/info.labels")
    data = load(folder)
    assert (data.schema.channels, data.schema.rate, len(data.train)) == (("accX", "accY"), 50, 8)
    assert_allclose(data.test.x, x[8:].transpose(0, 2, 1), atol=1e-6)
    assert [data.schema.classes[each] for each in data.test.y] == ["bar", "bar", "dot", "dot"]


@pytest.mark.parametrize("cell", [lambda content: {"bytes": content, "path": None}, bytes])
def test_images_in_parquet(cell, tmp_path, load):
    columns = {"image": [cell(png(at)) for at in range(13)], "label": [0, 1, 2] * 4 + [-1]}
    about = {"huggingface": json.dumps({"info": {"features": {"label": {"names": CLASSES}}}})}
    parquet.write_table(pa.table(columns, metadata=about), path := tmp_path / "a.parquet", row_group_size=5)
    data = load(path, test=path)
    assert_right(data.train, data, range(12))
    assert_right(data.test, data, range(12))
    parquet.write_table(pa.table(columns).select(["image"]), path)
    assert load_new(path, data.schema).x[:, 0, 0, 0].tolist() == list(range(13))


def save_version_7_3(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: np.atleast_2d(each).T for name, each in arrays.items()})


@pytest.mark.parametrize("save", [savemat, save_version_7_3])
@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("shape", [(2,), (3, 40)])
def test_matlab(save, axis, shape, tmp_path, load):
    x, y = np.random.default_rng(0).normal(size=(10, *shape)), np.arange(10) % 2
    save(path := tmp_path / "a.mat", {"X": np.moveaxis(x, 0, axis), "y": y, "fs": 50})
    data = load(path)
    assert_allclose(data.train.x, x, atol=1e-6)
    assert data.train.y.tolist() == y.tolist()
    save(path, {"X": np.moveaxis(x[:7], 0, axis)})
    assert_array_equal(load_new(path, data.schema).x, data.train.x[:7])


def test_matlab_cells(tmp_path, write, load, refusal):
    x, names = np.random.default_rng(0).normal(size=(6, 2)), np.array(CLASSES * 2, object)
    savemat(path := tmp_path / "a.mat", {"X": x, "y": names})
    assert [load(path).schema.classes[each] for each in load(path).train.y] == names.tolist()
    savemat(path, {"X": pd.Series(list(x)).to_numpy(), "y": names})
    assert '"X" is a structure, or has arrays in its cells' in refusal(path)
    assert "cannot be read as a MATLAB file" in refusal(write(b"MATLAB" * 40, "b.mat"))
