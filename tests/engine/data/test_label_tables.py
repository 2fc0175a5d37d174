"""Labels in a table beside the images, however it names them and wherever it lies."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from asymmetry.engine.data.failures import DamagedImages
from asymmetry.engine.data.load import load_new

CLASSES = ("bar", "dot", "post")
NUMBERS = range(12)


@pytest.fixture
def images(tmp_path):
    """Each image is as bright as its number, whose remainder gives its class."""

    def make(pattern, numbers=NUMBERS, shift=0):
        for at in numbers:
            (path := tmp_path / "set" / pattern.format(at, CLASSES[at % 3])).parent.mkdir(
                parents=True, exist_ok=True
            )
            Image.new("L", (6, 6), at + shift).save(path)
        return tmp_path / "set"

    return make


def listing(pattern, numbers=NUMBERS, header="image,kind\n", separator=","):
    return header + "".join(f"{pattern.format(at)}{separator}{CLASSES[at % 3]}\n" for at in numbers)


def assert_right(examples, data, numbers=NUMBERS):
    assert data.schema.classes == CLASSES
    assert sorted(examples.x[:, 0, 0, 0]) == list(numbers)
    assert examples.y.tolist() == (examples.x[:, 0, 0, 0] % 3).tolist()


def zipped(folder):
    return Path(shutil.make_archive(str(folder), "zip", folder.parent, folder.name))


LAYOUTS = {
    "beside": ("p{}.png", "labels.csv", listing("p{}.png")),
    "no endings": ("images/p{}.png", "labels.csv", listing("p{}")),
    "numbers": ("train/{:05}.png", "trainLabels.csv", listing("{}", header="id,label\n")),
    "another ending and case": ("jpeg/P{}.PNG", "meta.csv", listing("p{}.jpg")),
    "another computer": ("images/p{}.png", "a.csv", listing("C:\\Users\\kim\\images\\p{}.png")),
    "addresses": ("images/p {}.png", "a.csv", listing("https://example.org/p%20{}.png?size=2")),
    "a folder of tables": ("images/a/p{}.png", "annotations/all.csv", listing("a/p{}.png")),
    "spaces and no header": ("img/p{}.png", "list.txt", listing("img/p{}.png", header="", separator=" ")),
    "in parts": ("images_part_{0}/p{0}.png", "metadata.csv", listing("p{}")),
    "one-hot without endings": (
        "input/p{}.png",
        "truth.csv",
        "image,bar,dot,post,unknown\n"
        + "".join(f"p{at},{np.eye(4)[at % 3].tolist()}\n" for at in NUMBERS)
        .replace("[", "")
        .replace("]", ""),
    ),
    "a saved index": (
        "images/{}.png",
        "train.csv",
        pd.DataFrame(
            {"image_id": NUMBERS[::-1], "label": [CLASSES[at % 3] for at in NUMBERS[::-1]]}
        ).to_csv(),
    ),
}


@pytest.mark.parametrize("named", ["table", "folder", "zip"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_table_labels_the_images(layout, named, images, write, load):
    pattern, name, text = LAYOUTS[layout]
    folder, table = images(pattern), write(text, f"set/{name}")
    path = table if named == "table" else zipped(folder) if named == "zip" else folder
    data = load(path)
    assert_right(data.train, data)
    assert_right(load(path, test=path).test, data)
    assert load(path, **data.guesses).schema == data.schema
    assert load_new(table, data.schema).x.tolist() == data.train.x.tolist()


def test_a_workbook_with_more_columns(images, write, load):
    folder = images("scans/s{}.png")
    images("masks/s{}.png", shift=100)
    frame = pd.DataFrame({"patient": [at // 2 for at in NUMBERS], "scan": [f"s{at}" for at in NUMBERS]})
    table = write(
        frame.assign(dx=CLASSES * 4, age=np.arange(12) / 3, sex=["f", "m"] * 6), "set/patients.xlsx"
    )
    data = load(folder, label="dx", group="patient")
    assert_right(data.train, data)
    assert data.train.groups.tolist() == frame.patient.tolist()
    assert load(table, label="dx").schema.kind == "table"
    assert_right(load(table, label="dx", kinds=("images",)).train, data)


@pytest.mark.parametrize("pack", [Path, zipped])
def test_a_competition(pack, images, write, load):
    images("test/{}.png", shift=100)
    write(listing("{}.png"), "set/train.csv")
    write("image\n0.png\n1.png\n", "set/test.csv")
    write(listing("{}.png"), "set/sample_submission.csv")
    data = load(pack(images("train/{}.png")))
    assert_right(data.train, data)
    assert data.test is None
    assert 'Did not use the folder "test"' in " ".join(data.notes)


@pytest.mark.parametrize(
    "tables",
    [
        {"train/_classes.csv": listing("{}.png"), "test/_classes.csv": listing("{}.png", range(12, 18))},
        {"train.csv": listing("{}"), "test.csv": listing("{}", range(12, 18))},
        {"labels.csv": listing("{}.png", range(18))},
    ],
)
def test_a_test_folder_with_labels(tables, images, write, load):
    images("test/{}.png", range(12, 18))
    for name, text in tables.items():
        write(text, f"set/{name}")
    data = load(images("train/{}.png"))
    assert_right(data.train, data)
    assert_right(data.test, data, range(12, 18))


def test_a_flat_validation_folder(images, write, load):
    images("val/images/v{}.png", range(12, 18))
    data = load(folder := images("train/{1}/images/{0}.png"))
    assert data.test is None
    assert 'Did not use the folder "val"' in " ".join(data.notes)
    write(
        listing("v{}.png", range(12, 18), "", "\t").replace("\n", "\t0\t3\t5\t5\n"),
        "set/val/val_annotations.txt",
    )
    data = load(folder)
    assert_right(data.train, data)
    assert_right(data.test, data, range(12, 18))


def test_class_folders_hold_unless_the_table_is_asked_for(images, write, load):
    folder = images("{1}/p{0}.png")
    write(
        "file,shade\n" + "".join(f"p{at}.png,{'dark' if at < 6 else 'light'}\n" for at in NUMBERS),
        "set/a.csv",
    )
    data = load(folder)
    assert_right(data.train, data)
    assert 'For those in a.csv, set "label"' in " ".join(data.notes)
    assert load(folder, label="shade").schema.classes == ("dark", "light")


def test_class_folders_may_have_images_in_their_names(images, write, load):
    write("About the photographs, which we took in May.", "set/notes.txt")
    assert load(images("{1}_images/{0}.png")).schema.classes == ("bar_images", "dot_images", "post_images")


def test_a_zip_of_one_part(images, write, load):
    write(listing("{}.png"), "set/test/labels.csv")
    data = load(zipped(images("test/{}.png") / "test"))
    assert_right(data.train, data)
    assert data.test is None


def test_folders_of_patients_are_no_classes(images, write, load):
    write(listing("patient{0}/scan.png", header="file,diagnosis\n"), "set/a.csv")
    data = load(images("patient{}/scan.png"))
    assert_right(data.train, data)


def test_labels_in_the_names(images, load):
    guessed = load(images("train/{1}.{0}.png") / "train")
    assert_right(guessed.train, guessed)
    assert 'Took the label from "name 1": "bar", "dot", "post"' in guessed.notes[0]
    data = load(folder := images("test/{0}.png", range(3)), label="^([a-z]+)")
    assert_right(data.train, data)
    assert data.test is None
    images("val/{1}.{0}.png", range(12, 18))
    assert_right(load(folder, label="^([a-z]+)").test, data, range(12, 18))


def test_images_and_rows_that_do_not_pair(images, write, load):
    folder = images("p{}.png")
    write(listing("p{}", range(1, 13)), "set/labels.csv")
    with pytest.raises(DamagedImages, match=r"lacks 1 of the 12 files that labels\.csv lists \(p12\)"):
        load(folder)
    data = load(folder, skip_damaged=True)
    assert_right(data.train, data, range(1, 12))
    assert "does not list: p0.png" in " ".join(data.notes)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "image,a,b\n" + "".join(f"p{at}.png,{at % 2},{at % 3 % 2}\n" for at in NUMBERS),
            '"a", "b" are tags',
        ),
        (listing("p{}.png") + "p0.png,dot\np1.png,bar\n", "2 images have several labels"),
        ("id,file\n" + "".join(f"{at},p{at}.png\n" for at in NUMBERS), "no column looks like a label"),
        (listing("q{}.png"), "No column of labels.csv names the images"),
        (listing("p{}.png") + '"p0.png,dot\np1.png,bar\n', "labels.csv, row 14: a quote"),
    ],
)
def test_a_table_that_will_not_do(text, said, images, write, refusal):
    write(text, "set/labels.csv")
    assert said in refusal(images("p{}.png"))


def test_a_name_that_fits_two_files_is_not_guessed(images, write, refusal):
    images("front/p{}.png"), images("back/p{}.png")
    assert '"p0.png" could be back/p0.png or front/p0.png' in refusal(
        write(listing("p{}.png"), "set/labels.csv")
    )
