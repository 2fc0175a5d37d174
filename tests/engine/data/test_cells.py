"""Numbers as spreadsheets show them, codes that only look like numbers, and labels in several shapes."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from asymmetry.engine.data.failures import LoadError
from asymmetry.engine.data.load import load_new


def column(cells, name="x", **others):
    return pd.DataFrame({name: cells, **others, "label": np.resize(["a", "b"], len(cells))})


SHOWN = {
    "percent": (["5%", "12.5 %", "-3%", "0"], [0.05, 0.125, -0.03, 0]),
    "percent with commas": (["5,5%", "12,25 %", "100%", "-1,5%"], [0.055, 0.1225, 1, -0.015]),
    "dollars": (["$1,234.50", "-$7.00", "$-8", "$0.99"], [1234.5, -7, -8, 0.99]),
    "whole dollars": (["$1,234", "$12,000", "$7", "$1,000,000"], [1234, 12000, 7, 1e6]),
    "accounting": ([" $ 1,200.00 ", " $ (35.10)", " $ -   ", "(4.00)"], [1200, -35.1, 0, -4]),
    "the sign on top only": (["£3.50", "4.25", "5", "6"], [3.5, 4.25, 5, 6]),
    "euros": (["1.234,50 €", "7,00\xa0€", "−2,10 €", "12 €"], [1234.5, 7, -2.1, 12]),
    "francs": (["CHF 1'234.50", "CHF 7.05", "CHF 8", "CHF 9"], [1234.5, 7.05, 8, 9]),
    "lakhs": (["₹1,23,456", "₹12,34,567", "₹999", "₹1,000"], [123456, 1234567, 999, 1000]),
    "minus behind": (["12.50-", "3.25", "1.00-", "7.75"], [-12.5, 3.25, -1, 7.75]),
    "a unit": (["5 kg", "7.5kg", "n/a", "12 kg"], [5, 7.5, np.nan, 12]),
    "degrees": (["21.5 °C", "-3 °C", "0 °C", "4°C"], [21.5, -3, 0, 4]),
}


@pytest.mark.parametrize("form", SHOWN)
@pytest.mark.parametrize("name", ["data.csv", "data.xlsx"])
def test_numbers_as_they_are_shown(form, name, write, load):
    cells, values = SHOWN[form]
    data = load(path := write(column(cells * 3), name))
    assert (data.schema.label, data.schema.columns[0].type) == ("label", "number")
    assert_allclose(data.train.x[:, 0], values * 3, rtol=1e-6)
    assert_array_equal(load_new(path, data.schema).x, data.train.x)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["5%", "7%", "8", "9%"], 'row 4, column "x": "8" is not in "%"'),
        (["$5", "$7", "€8", "$9"], 'row 4, column "x": "€8" is not in "$"'),
        ([*(f"{at} kg" for at in range(40)), "500 g"], '"500 g" is not in "kg"'),
        ([*(f"{at}%" for at in range(40)), "about 7%"], '"about 7%" is not a number'),
    ],
)
def test_units_do_not_mix(cells, said, write, refusal):
    assert said in refusal(write(column(cells)))


def test_new_data_keeps_the_unit(write, load):
    schema = load(write(column(["5 kg", "7 kg"] * 2, rate=["5%", "7%"] * 2))).schema
    new = load_new(write("x,rate\n6,0.06\n", "new.csv"), schema)
    assert_allclose(new.x, [[6, 0.06]])
    assert "percentages" in new.notes[0]
    with pytest.raises(LoadError, match='"6 lb" is not in "kg"'):
        load_new(write("x,rate\n6 lb,6%\n", "new.csv"), schema)


@pytest.mark.parametrize(
    "cells", [["1st", "2nd", "3rd"], ["4G", "5G", "3G"], ["<5%", "5-10%", ">10%"], ["2", "2-", "3+"]]
)
def test_names_with_digits_stay_categories(cells, write, load):
    assert set(load(write(column(cells * 4))).schema.vocabulary) == set(cells)


def test_a_label_of_prices_is_a_number_and_one_of_doses_is_not(write, load):
    prices = np.arange(40) * 1234.5 + 900
    path = write(pd.DataFrame({"size": prices % 7, "target": [f"${each:,.2f}" for each in prices]}))
    data = load(path, test=path)
    assert data.train.values.tolist() == data.test.values.tolist() == prices.tolist()
    assert load(write(pd.DataFrame({"size": prices, "label": ["5%", "10%"] * 20}))).schema.classes == (
        "10%",
        "5%",
    )


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        (["1.1", "1.10", "1.2"], {}, ("1.1", "1.10", "1.2")),
        (["7", "07", "007", "10"], {}, ("007", "07", "7", "10")),
        (["1E2", "100", "2E1"], {}, ("2E1", "1E2", "100")),
        (["1", "1.0", "2", "2.00"], {}, ("1", "2")),
        (["250", "250.0", "250.00"], {"match_case": True}, ("250", "250.0", "250.00")),
        ([f"1.{at}" for at in range(1, 25)], {}, None),
        ([f"{at:03}" for at in range(30)], {}, None),
    ],
)
def test_codes_as_labels(cells, options, classes, write, load):
    path = write(pd.DataFrame({"x": np.arange(len(cells) * 4) / 3, "label": cells * 4}))
    data = load(path, test=path, **options)
    assert sorted(data.schema.classes) == sorted(classes or cells)
    assert_array_equal(data.test.y, data.train.y)


def test_codes_as_groups_and_features(write, load):
    codes = ["1.1", "1.10", "2.1"] * 4
    path = write(column(codes, zip=["01234", "90210"] * 6, who=codes))
    data = load(path, group="who")
    assert data.train.groups.tolist() == [0, 1, 2] * 4
    assert '"1.1" and "1.10" in "x", "01234" in "zip" as numbers' in " ".join(data.notes)
    assert load(path, types={"x": "category"}).schema.vocabulary == ("1.1", "1.10", "2.1")


@pytest.mark.parametrize(
    "labels",
    [
        ["cat", "dog", "cat dog", "dog cat"],
        ["a|b", "a", "b", "b|c", "c"],
        ["['x']", "['y']", "['x', 'y']", "['z']", "['x', 'z']"],
        ["0", "5", "16", "16 0", "5 0"],
        [
            "clear primary",
            "haze primary",
            "clear water",
            "clear primary water",
            "haze primary water",
            "water",
        ],
    ],
)
def test_tags_are_no_classes(labels, write, load, refusal):
    path = write(pd.DataFrame({"x": np.arange(len(labels) * 3) / 3, "label": labels * 3}))
    assert "holds tags" in refusal(path)
    assert len(load(path, label_type="class").schema.classes) == len(labels)


def test_classes_of_several_words_are_no_tags(write, load):
    labels = ["sit", "stand", "sit to stand", "stand to sit", "truck", "fire truck", "pickup truck"]
    assert len(load(write(pd.DataFrame({"x": np.arange(21) / 3, "label": labels * 3}))).schema.classes) == 7


@pytest.mark.parametrize("dtype", [int, bool, float])
def test_a_label_with_a_column_for_each_class(dtype, birds, write, load):
    frame = birds.assign(ringed=np.arange(60) % 3 // 2)
    plain = load(write(frame, "plain.csv"))
    path = write(pd.get_dummies(frame, columns=["species"], dtype=dtype))
    data = load(path, test=path)
    assert (data.schema.classes, data.schema.columns) == (plain.schema.classes, plain.schema.columns)
    assert data.train.y.tolist() == data.test.y.tolist() == plain.train.y.tolist()
    assert load(path, **data.guesses).schema == data.schema
    assert load(path, label="species_Gentoo").train.y.sum() == 20


def test_flags_beside_a_label_are_no_part_of_it(write, load):
    frame = pd.DataFrame({"x": np.arange(12) / 3, "smokes": [0, 1, 0] * 4, "ill": [1, 0, 0] * 4})
    assert load(write(frame)).schema.label == "ill"


@pytest.mark.parametrize("form", [" ".join, ",".join, lambda cells: f"[{', '.join(cells)}]"])
def test_an_image_in_each_cell(form, write, load):
    pixels = np.random.default_rng(0).integers(0, 256, (9, 1, 200, 200))
    cells = [form(image.ravel().astype(str)) for image in pixels]
    frame = pd.DataFrame(
        {"mood": [0, 1, 2] * 3, "pixels": cells, "Usage": ["Training"] * 6 + ["PublicTest"] * 3}
    )
    data = load(write(frame))
    assert (data.schema.label, data.schema.classes) == ("mood", ("0", "1", "2"))
    assert_array_equal(data.train.x, pixels[:6])
    assert_array_equal(load_new(write(frame[["pixels"]][:1], "new.csv"), data.schema).x, pixels[:1])
    assert_array_equal(data.test.x, pixels[6:])


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_a_channel_in_each_cell(name, write, load):
    x = np.random.default_rng(0).normal(size=(8, 2, 25)).astype(np.float32)
    data = load(write(column(x[:, 0].tolist(), "ax", ay=x[:, 1].tolist()), name))
    assert data.schema.channels == ("ax", "ay")
    assert_array_equal(data.train.x, x)


def test_a_bad_value_in_a_list_is_named(write, refusal):
    cells = [" ".join(["1.5"] * 20)] * 3 + [" ".join(["2"] * 10 + ["..."] + ["2"] * 9)]
    assert 'row 5, column "x": "..." is not a number' in refusal(write(column(cells)))


@pytest.mark.parametrize(
    "first",
    ["1,about 2.5,0.3,-1.2,0.7,a", "1,oops,oops,oops,0.7,a", "0.1,0.3,0.2,0.5,l.5,2", "x,0.5,-1,2.5,0.1,b"],
)
def test_a_word_among_the_first_row_s_numbers_makes_no_header(first, write, refusal):
    rows = np.random.default_rng(0).normal(size=(60, 5)).round(2).astype(str)
    labels = "12" if first.endswith("2") else "ab"
    message = refusal(
        write("\n".join([first, *(",".join([*row, labels[at % 2]]) for at, row in enumerate(rows))]))
    )
    assert "row 1, column" in message and "set header_row = 1" in message


@pytest.mark.parametrize(
    "header", ["kind,2019,2020,2021,2022,2023", "kind,900.5,899.1,897.8,896.4,895", "kind,a,b,c,2,9"]
)
def test_numbers_may_name_columns(header, write, load):
    rows = np.random.default_rng(0).normal(size=(6, 5)).round(2).astype(str)
    data = load(write("\n".join([header, *(",".join([str(at % 2), *row]) for at, row in enumerate(rows))])))
    assert (data.train.x.shape, data.schema.label) == ((6, 5), "kind")


def test_tables_side_by_side_are_refused(write, refusal):
    assert "side by side" in refusal(write("x,label,,x,label\n" + "1.5,a,,2.5,b\n3.5,b,,4.5,a\n" * 3))


def test_a_quote_may_be_a_class_if_the_user_insists(write, load, refusal):
    path = write(pd.DataFrame({"ink": np.arange(6) / 3, "label": ["a", '"'] * 3}))
    assert 'set label_type = "class"' in refusal(path)
    assert load(path, label_type="class", test=path).schema.classes == ('"', "a")
