"""One manifest for images, sounds and recordings: any layout reads alike for each, and loses no file."""

import io
import json
import re
import tomllib

import numpy as np
import pandas as pd
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from asymmetry.engine.data.annotations import annotations_of
from asymmetry.engine.data.describe import describe, describe_text
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.spec import DataSpec

CLASSES, ALL, TRAIN, TEST = ("bar", "dot", "post"), range(24), range(18), range(18, 24)


def content(ending, number):
    """Each holds its number, whose remainder gives its class."""
    stream = io.BytesIO()
    if ending == "png":
        Image.new("L", (4, 4), number).save(stream, "PNG")
    elif ending == "wav":
        soundfile.write(stream, np.full(400, number / 128), 4000, format="WAV")
    else:
        stream.write(b"level,wave\n" + b"".join(b"%d,%d.5\n" % (number, at) for at in range(6)))
    return stream.getvalue()


def numbers_of(x):
    firsts = x.reshape(len(x), -1)[:, 0]
    return (firsts * (128 if x.shape[1:] == (1, 400) else 1)).round().astype(int)


@pytest.fixture(params=["png", "wav", "csv"])
def ending(request):
    return request.param


@pytest.fixture
def files(ending, write, tmp_path):
    def name_of(template, at):
        part, kind = "train" if at in TRAIN else "test", CLASSES[at % 3]
        return template.format(n=at, kind=kind, part=part, half=at % 2, who=f"s{at // 3 % 3}", code=at % 3)

    def written(template, tables=None):
        for at in ALL:
            write(content(ending, at), f"set/{name_of(template, at)}.{ending}")
        for name, (header, row, numbers) in (tables or {}).items():
            write(
                header + "".join(f"{name_of(row, at)}\n" for at in numbers).replace("*", ending),
                f"set/{name}",
            )
        return tmp_path / "set"

    return written


def assert_right(examples, data, numbers):
    found = numbers_of(examples.x)
    assert sorted(found) == list(numbers)
    assert [data.schema.classes[each] for each in examples.y] == [CLASSES[each % 3] for each in found]


def table(row, numbers=ALL, header="file,label\n"):
    return header, row, numbers


SPLIT = {
    "folders": ("{part}/{kind}/{n}", {}),
    "the split within the classes": ("{kind}/{part}/{n}", {}),
    "wrapped twice": ("seg_{part}/seg_{part}/{kind}/{n}", {}),
    "names": ("{part}/{kind}.{n}", {}),
    "a column": ("all/{n}", {"labels.csv": table("{n}.*,{part},{kind}", header="file,set,label\n")}),
    "a table for each part": (
        "all/f{n}",
        {"train_labels.csv": table("f{n},{kind}", TRAIN), "test_labels.csv": table("f{n},{kind}", TEST)},
    ),
    "a list of the test files": ("{kind}/f{n}", {"testing_files.txt": table("{kind}/f{n}.*", TEST, "")}),
    "a table in each folder": (
        "{part}/site{n}/a",
        {f"{'train' if at < 18 else 'test'}/site{at}/labels.csv": table("a.*,{kind}", [at]) for at in ALL},
    ),
}
WHOLE = {
    "folders": ("{kind}/{n}", {}),
    "in batches": ("batch{half}/{kind}/{n}", {}),
    "names": ("{kind}_{who}_{n}", {}),
    "tables to join": (
        "f{n}",
        {"a_labels.csv": table("f{n}.*,{kind}", TRAIN), "b_labels.csv": table("f{n}.*,{kind}", TEST)},
    ),
    "a stated label beats as many folders": ("g{who}/f{n}", {"labels.csv": table("f{n}.*,{kind}")}),
}


@pytest.mark.parametrize("layout", SPLIT)
def test_a_layout_with_a_test_part(layout, files, load):
    data = load(folder := files(*SPLIT[layout]))
    assert_right(data.train, data, TRAIN)
    assert_right(data.test, data, TEST)
    assert set(data.outline.files.values()) <= {"example", "label source"}
    new = load_new(folder, data.schema, graded=True)
    found, _ = annotations_of(new.manifest, data.schema, DataSpec(path=folder))
    assert (len(new.x), sorted(numbers_of(new.x[found.rows]))) == (24, list(TEST))
    assert found.labels.tolist() == (numbers_of(new.x[found.rows]) % 3).tolist()
    every = load(folder, types={data.manifest.roles["split"]: "ignore"})
    assert_right(every.train, every, ALL)


@pytest.mark.parametrize("layout", WHOLE)
def test_a_layout_without_one(layout, files, load):
    data = load(folder := files(*WHOLE[layout]))
    assert_right(data.train, data, ALL)
    assert_right(load(folder, test=folder).test, data, ALL)


@pytest.mark.parametrize(
    ("template", "tables", "column"),
    [
        ("{kind}/{who}/{n}", {}, "level 2"),
        ("{kind}/{who}_{n}", {}, "name 1"),
        ("f{n}", {"labels.csv": table("f{n},{who},{kind}", header="file,subject,label\n")}, "subject"),
    ],
)
def test_any_column_can_be_the_group_or_the_environment(template, tables, column, files, load):
    folder = files(template, tables)
    for role in ("group", "environment"):
        data = load(folder, **{role: column})
        assert_right(data.train, data, ALL)
        assert data.manifest.words(role).cells() == [f"s{at // 3 % 3}" for at in numbers_of(data.train.x)]


def test_every_file_is_accounted_for_and_printed(write, load):
    for at in range(8):
        write(content("png", at), f"set/{'ab'[at % 2]}/{at}.png")
    for name in ("a/0_mask.png", "a/broken.png", "b/scan.dcm", "README.md"):
        write(b"?", f"set/{name}")
    folder = write(
        "file,sex\n" + "".join(f"{at}.png,{'fm'[at // 4]}\n" for at in range(8)), "set/x.csv"
    ).parent
    facts = json.loads(json.dumps(describe(data := load(folder, skip_damaged=True))))
    assert {use: sorted(names) for use, names in facts["files"].items() if use != "example"} == {
        "label source": ["x.csv"],
        "companion": ["README.md", "a/0_mask.png"],
        "unreadable": ["a/broken.png", "b/scan.dcm"],
    }
    manifest = facts["manifest"]
    assert (manifest["columns"], manifest["roles"]) == (["file", "level 1", "sex"], {"label": "level 1"})
    assert [row[0] for row in manifest["rows"]] == facts["files"]["example"] and manifest["length"] == 8
    lines = [" ".join(line.split()) for line in describe_text(data).splitlines()]
    assert {"file level 1 sex", "[label]", "b/7.png b m", "example 8"} <= set(lines)
    assert [note.split()[0] for note in data.notes] == ["Left", "Skipped", "The", "Left", "Left"]


def test_a_table_s_manifest_has_its_rows_and_their_roles(write, load):
    days = pd.date_range("2025-01-01", periods=40)
    frame = pd.DataFrame({"x": np.arange(40) / 3, "date": days, "label": ["a", "b"] * 20})
    manifest = describe(load(write(frame), kinds=["table"], test=write(frame[:2], "b.csv")))["manifest"]
    assert manifest["roles"] == {"split": "split", "label": "label", "time": "date"}
    assert manifest["rows"][39:41] == [("41", "train", "b", "2025-02-09"), ("2", "test", "a", "")]


def test_dates_in_the_names_can_be_the_time(write, load):
    for at, day in enumerate(pd.date_range("2025-01-01", periods=40)):
        path = write(content("png", at), f"set/{'ab'[at % 2]}/{day:%Y-%m-%d}_cam.png")
    train = load(path.parents[1], time="name 1").train
    assert train.in_stretches and (np.diff(train.groups[numbers_of(train.x).argsort()]) >= 0).all()


def test_names_of_several_words_are_whole_classes(write, load):
    breeds = ("american_bulldog", "american_pit_bull", "beagle")
    for at in range(9):
        for folder in ("images", "annotations/trimaps"):
            path = write(content("png", at), f"set/{folder}/{breeds[at % 3]}_{at}.png")
    data = load(path.parents[2])
    assert (data.schema.classes, len(data.train)) == (breeds, 9)


@pytest.mark.parametrize("classes", [("photo", "picture", "screenshot"), ("bus", "car", "train")])
def test_classes_may_be_named_like_other_folders(classes, write, load):
    for at in range(12):
        path = write(content("png", at), f"set/{classes[at % 3]}/part{at % 2}/{'xy'[at % 2]}_{at}.png")
    data = load(path.parents[2])
    assert (data.schema.classes, len(data.train)) == (classes, 12)


def test_a_class_of_recordings_in_another_form_is_not_lost(write, load):
    for at in range(9):
        path = write(content("csv", at), f"set/{CLASSES[at % 3]}/{at}.{'txt' if at % 3 == 2 else 'csv'}")
    data = load(path.parents[1])
    assert_right(data.train, data, range(9))


@pytest.mark.parametrize("first", ["level\n1\n2\n", "level,wave\n1,\n2,\n"])
def test_a_channel_that_only_the_first_file_lacks_is_not_lost(first, write, load, refusal):
    for at in range(6):
        folder = write(content("csv", at) if at else first, f"set/{'ab'[at % 2]}/{at}.csv").parents[1]
    assert 'a/0.csv lacks the column "wave" of 5 other files' in refusal(folder)
    assert load(folder, types={"wave": "ignore"}).schema.shape[0] == 1


def test_new_files_in_one_site_s_folder_keep_their_environment(files, load, tmp_path):
    spec = DataSpec(path=files("{who}/{kind}/{n}"), environment="level 1")
    schema = load(spec.path, environment="level 1").schema
    for name in ("s1", "s2"):
        (spec.path / name).rename(tmp_path / name)
    for path, sites in ((spec.path, ["s0"]), (tmp_path / "s1", None)):
        new = load_new(path, schema, spec, graded=True)
        found, _ = annotations_of(new.manifest, schema, spec)
        assert found.labels.tolist() == (numbers_of(new.x) % 3).tolist()
        assert (found.environments and list(found.environments.spellings)) == sites


def test_tables_that_disagree_are_refused(files, refusal):
    tables = {"a_labels.csv": table("f{n}.*,{kind}"), "b_labels.csv": table("f{n}.*,{who}")}
    assert "a_labels.csv and b_labels.csv give f0." in refusal(files("f{n}", tables))


def settings_in(message):
    """What it tells the user to set, as an experiment file would take it."""
    return tomllib.loads("\n".join(re.findall(r"""\b\w+ = (?:"[^"]*"|'[^']*'|true|false|\d+)""", message)))


def loose_files(write):
    for at in range(12):
        write(content("png", at), f"set/{'ab'[at % 2] + '/' if at < 8 else ''}{at}.png")


def without_endings(write):
    for at in range(12):
        write(content("png", at), f"set/{'abc'[at % 3]}/{at}{'.png' * (at % 3 < 2)}")


def absent_files(write):
    for at in range(8):
        write(content("wav", at), f"set/{at}.wav")
    write("file,label\n" + "".join(f"{at}.wav,{'ab'[at % 2]}\n" for at in range(12)), "set/labels.csv")


def damaged_file(write):
    loose_files(lambda content, name: write(content, name) if name.count("/") > 1 else None)
    write(b"?", "set/a/torn.png")


@pytest.mark.parametrize("make", [loose_files, without_endings, absent_files, damaged_file])
def test_a_loss_of_files_is_an_error_whose_advice_works(make, write, load, refusal, tmp_path):
    make(write)
    assert len(load(tmp_path / "set", **settings_in(refusal(tmp_path / "set"))).train) == 8


ROWS = np.arange(40)


@pytest.mark.parametrize(
    ("columns", "said", "check"),
    [
        (
            {"label": ["Yes", "yes", "no", "no"] * 10},
            "match_case",
            lambda data: len(data.schema.classes) == 3,
        ),
        ({"label": np.resize(np.arange(21), 40)}, "label_type", lambda data: len(data.schema.classes) == 21),
        ({"label": np.r_[-9999, ROWS[1:] / 7]}, "wild_labels", lambda data: len(data.train) == 40),
        (
            {"date": pd.date_range("2025-01-01", periods=40), "label": ROWS % 2},
            "stretches =",
            lambda data: data.train.groups is None,
        ),
    ],
)
def test_the_advice_in_a_note_works(columns, said, check, write, load):
    data = load(path := write(pd.DataFrame({"x": np.cos(ROWS * 2), **columns})))
    (note,) = (each for each in data.notes if said in each)
    assert not check(data) and check(load(path, **settings_in(note)))


def test_the_advice_on_groups_and_labels_in_names_works(write, load, refusal):
    for at in ALL:
        write(content("png", at), f"frames/{'ab'[at % 2]}/{at // 8}_{at}.png")
        write(content("wav", at), f"voices/{CLASSES[at % 3]}_s{at // 6}_{at}.wav")
        root = write(content("png", at), f"coded/{at:02}-{at % 3}.png").parents[1]
    for folder, groups in (("frames", 24), ("voices", 4)):
        (note,) = (each for each in load(root / folder).notes if "set group" in each)
        assert len(set(load(root / folder, **settings_in(note)).train.groups)) == groups
    offered = re.findall(r'"(name \d)"', refusal(root / "coded"))
    assert load(root / "coded", label=offered[-1]).train.y.tolist() == [0, 1, 2] * 8


@pytest.fixture
def har(write, tmp_path):
    """As the UCI HAR data set lies."""
    rng, made = np.random.default_rng(0), {}

    def text(values):
        return "".join("  " + " ".join(f"{each: .7e}" for each in row) + "\r\n" for row in values)

    for part, rows in {"train": 12, "test": 6}.items():
        signals, features = made[part] = rng.normal(size=(rows, 3, 24)), rng.normal(size=(rows, 7))
        write(text(features), f"har/{part}/X_{part}.txt")
        write("".join(f"{at % 2 + 1}\n" for at in range(rows)), f"har/{part}/y_{part}.txt")
        write("".join(f"{at // 4 + 1}\n" for at in range(rows)), f"har/{part}/subject_{part}.txt")
        for at, axis in enumerate("xyz"):
            write(text(signals[:, at]), f"har/{part}/Inertial Signals/acc_{axis}_{part}.txt")
    write("1 WALKING\n2 SITTING\n", "har/activity_labels.txt")
    return tmp_path / "har", made


def test_uci_har(har, load):
    folder, made = har
    data = load(folder, group="subject")
    assert (data.schema.channels, data.schema.classes) == (
        ("acc_x", "acc_y", "acc_z"),
        ("SITTING", "WALKING"),
    )
    for examples, part in ((data.train, "train"), (data.test, "test")):
        assert_allclose(examples.x, made[part][0], rtol=1e-6)
        assert examples.y.tolist() == [1, 0] * (len(examples) // 2)
    assert data.train.groups.tolist() == np.repeat(range(3), 4).tolist()
    for path, kind in ((folder, "table"), (folder / "train/X_train.txt", None)):
        assert_allclose(load(path, kind=kind).train.x, made["train"][1], rtol=1e-6)
    (folder / "test/y_test.txt").unlink()
    assert_array_equal(load_new(folder / "test", data.schema).x, data.test.x)
    assert load(folder).test is None


def test_files_whose_rows_do_not_pair_are_refused(har, write, refusal):
    write("1\n2\n" * 5, "har/train/y_train.txt")
    assert "train/y_train.txt has 10 rows" in refusal(har[0])


def test_wisdm(write, load):
    kinds, start = ("Jogging", "Walking"), 49_105_962_326_000
    rows = (
        f"{(33, 17, 20)[at // 200]},{kinds[kind]},{start + at * 50_000_000},{kind},{x:.3f},{x * x:.3f};\n"
        for at, x in enumerate(np.sin(np.arange(600) / 5))
        for kind in [at // 100 % 2]
    )
    data = load(write("".join(rows), "raw.txt"))
    assert (data.train.x.shape, data.train.groups.tolist()) == ((12, 3, 50), np.repeat(range(3), 4).tolist())
    assert data.train.y.tolist() == data.train.x[:, 0, 0].tolist() == [0, 0, 1, 1] * 3
