"""What the columns of a table are taken for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from asymmetry.engine.data.cell_text import cell_text
from asymmetry.engine.data.failures import LoadError
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.schema import Schema


def names(data):
    return [column.name for column in data.schema.columns]


def test_values_types_and_ranges(birds, write, load):
    data = load(write(birds))
    schema, x = data.schema, data.train.x
    assert schema.classes == ("Adélie", "Chinstrap", "Gentoo")
    assert schema.vocabulary == ("Biscoe", "Dream", "female", "male", "Torgersen")
    assert [column.type for column in schema.columns] == [
        "category",
        "number",
        "number",
        "category",
        "number",
    ]
    assert x.dtype == np.float32
    assert_array_equal(x[:, 1], birds.bill_length.astype(np.float32))
    assert_array_equal(x[:4, 3], [3, 2, 3, np.nan])
    assert_array_equal(data.train.y, np.repeat([0, 1, 2], 20))
    assert (schema.columns[2].low, schema.columns[2].high) == (birds.mass.min(), birds.mass.max())
    assert [column.levels for column in schema.columns] == [(0, 1, 4), (), (), (2, 3), (2007, 2008, 2009)]
    assert Schema.model_validate_json(schema.model_dump_json()) == schema


@pytest.mark.parametrize(
    ("change", "label"),
    [
        (lambda f: f.rename(columns={"species": "bird"}), "bird"),
        (lambda f: f[f.columns[::-1]], "species"),
        (lambda f: f.rename(columns={"sex": "Target"}), "Target"),
        (lambda f: f.rename(columns={"species": "bird"}).assign(sick=[0, 1] * 30), "sick"),
        (lambda f: f.rename(columns={"species": "bird", "bill_length": "y"}), "bird"),
    ],
)
def test_the_label_is_guessed_and_reported(change, label, birds, write, load):
    data = load(write(change(birds)))
    assert data.guesses["label"] == label
    assert f'"{label}" as the label' in " ".join(data.notes)


def test_a_table_of_words_with_and_without_a_header(write, load):
    board = pd.DataFrame(np.random.default_rng(0).choice(list("xob"), (40, 4)), columns=list("pqrs"))
    board["won"] = ["yes", "no"] * 20
    named, bare = load(write(board)), load(write(board, "bare.csv", header=False))
    assert (named.guesses["header_row"], bare.guesses["header_row"]) == (1, 0)
    assert_array_equal(named.train.x, bare.train.x)


def test_a_header_of_numbers_is_no_example(write, load):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)))
    frame[4] = [0, 1] * 15
    assert load(write(frame)).train.x.shape == (30, 4)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("sample", np.random.default_rng(0).permutation(60) + 1),
        ("BirdID", np.arange(60) * 37 + 1000),
        ("tag", [f"N{index}A" for index in range(60)]),
    ],
)
def test_an_id_is_pointed_out_and_left_out(name, values, birds, write, load):
    data = load(write(birds.assign(**{name: values})))
    assert name not in names(data)
    assert f'Left out the column "{name}"' in " ".join(data.notes)
    assert (data.outline.columns[-1].type, data.outline.columns[-1].role) == ("ignore", "unused")


def test_many_whole_numbers_are_no_id(write, load):
    frame = pd.DataFrame({"visits": np.random.default_rng(0).integers(0, 5000, 5000), "label": [0, 1] * 2500})
    assert names(load(write(frame))) == ["visits"]


def test_types_overrule_the_guesses(birds, write, load):
    path = write(birds.assign(id=range(60)))
    data = load(path, types={"Year": "category", "island": "ignore", "id": "number"})
    assert names(data) == ["bill_length", "mass", "sex", "year", "id"]
    assert data.schema.vocabulary == ("2007", "2008", "2009", "female", "male")


def test_card_ranks_are_categories(write, load):
    data = load(write(pd.DataFrame({"rank": [*"23456789", "10", *"JQKA"] * 4, "label": [0, 1] * 26})))
    assert data.schema.vocabulary == (*"23456789", "10", *"AJKQ")
    assert "mixes numbers with words" in " ".join(data.notes)


def test_groups_and_environments_stay_out_of_x(birds, write, load):
    data = load(write(birds), label="Species", group="year", environment="island")
    assert names(data) == ["bill_length", "mass", "sex"]
    assert_array_equal(data.train.groups, birds.year - 2007)
    assert [data.environments[code] for code in data.train.environments] == birds.island.tolist()


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.parquet"])
def test_numeric_classes_keep_their_spelling_and_sort_as_numbers(name, write, load):
    frame = pd.DataFrame(
        {"size": np.linspace(0, 1, 13), "label": pd.array([10, 2, -1] * 4 + [None], "Int64")}
    )
    data = load(write(frame, name))
    assert data.schema.classes == ("-1", "2", "10")
    assert len(data.train) == 12
    assert "1 row with no label" in " ".join(data.notes)


def test_missing_and_match_case_can_be_set(write, load):
    path = write("size,label\n1.5,NA\n-999.0,NA\n2.5,a\n3.5,a\n4.5,A\n5.5,A\n6.5,b\n7.5,b\n")
    assert len(load(path).schema.classes) == 2
    data = load(path, missing=["-999"], match_case=True)
    assert data.schema.classes == ("A", "a", "b", "NA")
    assert np.isnan(data.train.x[1, 0])


def test_columns_of_one_name_are_both_kept(write, load):
    assert names(load(write("a,a,label\n1.5,2,x\n3,4,y\n5,6,x\n7,8,y\n"))) == ["a", "a_2"]


def test_typed_parquet_columns(write, load):
    frame = pd.DataFrame(
        {
            "flag": [True, False, None, True],
            "colour": pd.Categorical(["red", "blue", "red", None]),
            "half": np.array([1, 2, 3, 4.5], np.float16),
            "lists": [[1], [2], [3], [4]],
            "label": [0, 1, 0, 1],
        },
        index=[7, 3, 9, 1],
    )
    data = load(write(frame, "data.parquet", index=True))
    assert data.schema.vocabulary == ("blue", "False", "red", "True")
    assert_array_equal(data.train.x, [[3, 2, 1], [1, 0, 2], [np.nan, 2, 3], [3, np.nan, 4.5]])
    assert '"lists"' in data.notes[0]


def test_a_class_of_one_example_is_kept_and_named(birds, write, load):
    birds.loc[0, "species"] = "Emperor"
    assert 'one example only: "Emperor"' in " ".join(load(write(birds)).notes)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"label": "specis"}, 'Did you mean "species"?'),
        ({"label": "species", "label_type": "number"}, "is read as a number, but holds"),
        ({"label": "site"}, 'one class only, "north"'),
        ({"group": "site"}, "none can be held out"),
        ({"label": "sex", "group": "sex"}, "name the same column"),
        ({"types": {"weight": "number"}}, "no such column"),
        ({"types": {"island": "number"}}, '"Biscoe" is not a number'),
        ({"header_row": 500}, "empty row"),
        ({"separator": ";;"}, "one character"),
        ({"encoding": "klingon"}, 'no encoding "klingon"'),
        ({"kind": "images"}, 'kind = "images"'),
    ],
)
def test_wrong_options_get_a_plain_message(options, said, birds, write, refusal):
    message = refusal(write(birds.assign(site="north")), **options)
    assert message.startswith("data.csv")
    assert said in message


@pytest.mark.parametrize("label", ["species", "nonsense"])
def test_a_failure_carries_what_was_understood(label, birds, write, load):
    with pytest.raises(LoadError) as caught:
        load(write(birds, sep=";"), label=label, label_type="number")
    failure = caught.value
    assert failure.guesses["separator"] == ";"
    assert [column.name for column in failure.outline.columns] == list(birds)
    assert failure.outline.rows[1][0] == "Adélie"


@pytest.mark.parametrize("name", ["data.csv", "data.xlsx", "data.parquet"])
@pytest.mark.parametrize(
    "marks", [("train", "train", "test"), ("Training", "val", "TEST"), ("train", "train", "dev")]
)
def test_a_column_marks_the_test_rows(name, marks, birds, write, load):
    whole, is_test = load(write(birds, "whole.csv")), np.arange(60) % 3 == 2
    data = load(path := write(birds.assign(usage=marks * 20), name), label="species")
    assert [each.name for each in data.schema.columns] == [each.name for each in whole.schema.columns]
    np.testing.assert_array_equal(data.train.x, whole.train.x[~is_test])
    np.testing.assert_array_equal(data.test.x, whole.train.x[is_test])
    assert data.test.y.tolist() == whole.train.y[is_test].tolist()
    assert len(load_new(path, data.schema).x) == 60
    every = load(path, types={"usage": "ignore"})
    assert (len(every.train), every.test) == (60, None)


def test_marked_rows_without_labels_are_no_test_data(birds, write, load):
    birds["split"] = ["train", "test"] * 30
    birds.loc[1::2, "species"] = None
    data = load(write(birds))
    assert (len(data.train), data.test) == (30, None) and "has no labels" in data.notes[0]


def test_a_column_marks_the_test_recordings(write, load):
    steps = np.arange(8 * 20)
    columns = {"recording": steps // 20, "x": np.sin(steps), "label": np.where(steps // 20 % 2, "a", "b")}
    data = load(write(pd.DataFrame(columns).assign(set=np.where(steps < 120, "train", "test"))))
    assert (data.train.x.shape, data.test.x.shape) == ((6, 1, 20), (2, 1, 20))


@pytest.mark.parametrize("name", ["data.csv", "data.parquet", "data.npz"])
def test_a_large_offset_is_taken_off_before_rounding(name, write, load, tmp_path):
    small, y = np.random.default_rng(0).normal(0, 0.1, (40, 3)).round(3), np.arange(40) % 2
    x = small + np.array([1e7, 1e7 + 2, 2000])
    np.savez(tmp_path / "data.npz", x=x, y=y)
    path = (
        tmp_path / name
        if name.endswith(".npz")
        else write(pd.DataFrame(x, columns=list("abc")).assign(y=y), name)
    )
    data = load(path, test=path)
    assert [each.offset for each in data.schema.columns] == [1e7, 1e7, 0]
    for found in (data.train.x, data.test.x, load_new(path, data.schema).x):
        np.testing.assert_allclose(found[:, :2], small[:, :2] + [0, 2], atol=1e-6)
    assert cell_text(data.schema, 0, float(data.train.x[0, 0])) == f"{x[0, 0]:.3f}"


def test_a_word_that_is_kept_as_a_category_is_not_counted_as_missing(birds, write, load):
    data = load(write(birds.replace("Dream", "unknown")))
    missing = {each.name: each.missing for each in data.outline.columns}
    assert "unknown" in data.schema.vocabulary and (missing["island"], missing["sex"]) == (0, 1)
