"""Files as people save them give the result of a clean one, or a message that names the cause."""

import csv
import unicodedata

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from asymmetry.engine.data import text_file
from asymmetry.engine.data.load import load_dataset, load_new
from asymmetry.engine.data.readers import delimited
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.data.tables import table


def text(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_line(frame, at, line):
    lines = text(frame).splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]]) + "\n"


FORMS = {
    "semicolons and decimal commas": lambda f: text(f, sep=";", decimal=","),
    "semicolons and decimal points": lambda f: text(f, sep=";"),
    "quoted decimal commas": lambda f: text(f, decimal=","),
    "tabs": lambda f: text(f, sep="\t"),
    "bars": lambda f: text(f, sep="|"),
    "aligned with spaces": lambda f: f.to_string(index=False),
    "BOM": lambda f: text(f).encode("utf-8-sig"),
    "cp1252": lambda f: text(f).encode("cp1252"),
    "UTF-16": lambda f: text(f, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 without a mark": lambda f: text(f).encode("utf-16-le"),
    "old Mac line ends": lambda f: text(f, lineterminator="\r"),
    "no last line end": lambda f: text(f).rstrip(),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "spaces after separators": lambda f: text(f).replace(",", ", "),
    "spaces before quotes": lambda f: text(f, quoting=csv.QUOTE_NONNUMERIC).replace(",", ", "),
    "separator at each end": lambda f: text(f).replace("\n", ",\n"),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "title": lambda f: "Birds, 2007 to 2009\n\n" + text(f),
    "title and semicolons": lambda f: "Birds, all;;;;;\n;;;;;\n" + text(f, sep=";", decimal=","),
    "export details": lambda f: "Exported by,Kim\nYear,2024\n\n" + text(f),
    "groups above the names": lambda f: "Who,Where,Size,Size,Who,When\n" + text(f),
    "units under the names": lambda f: with_line(f, 1, ",,mm,g,,"),
    "a single unit": lambda f: with_line(f, 1, ",,mm,,,"),
    "a semicolon ends each row": lambda f: text(f, lineterminator=";\n"),
    "semicolons from Excel": lambda f: text(f, lineterminator=";;;\r\n"),
    "code fence": lambda f: f"```csv\n{text(f)}```\n",
    "blank line": lambda f: with_line(f, 5, "  "),
    "bare separators": lambda f: with_line(f, 5, ",,,,,") + ",,,,,\n,,,,,\n",
    "total": lambda f: text(f) + "Total,,2640.5,270000,,\n",
    "remark underneath": lambda f: text(f) + "\nSource: field notes\n",
    "mean": lambda f: text(f) + "Mean,,44.1,4500,,2008\n",
    "two files in one": lambda f: text(f[:20]) + "\n\ufeff" + text(f[20:]),
    "a header on each page": lambda f: "".join(text(f[at : at + 5]) for at in range(0, 60, 5)),
    "subtotals": lambda f: with_line(f, 21, "Subtotal,,880.5,90000,,"),
    "Markdown": lambda f: with_line(f, 1, "---,:---,---:,---,---,---").replace(",", " | "),
    "underlined": lambda f: with_line(f, 1, "=" * 40),
    "accounting": lambda f: text(f.assign(mass=f.mass.map("{:,.2f}".format))),
    "saved index": lambda f: text(f, index=True),
    "R's row names": lambda f: text(f, index=True, index_label=False),
    "letter case": lambda f: text(f).replace("Dream", "DREAM", 1).replace("Gentoo", " gentoo ", 1),
    "accents stored apart": lambda f: text(f).replace("Adélie", unicodedata.normalize("NFD", "Adélie"), 2),
    "thousands commas": lambda f: text(f.assign(mass=f.mass.map("{:,}".format))),
    "thousands spaces": lambda f: text(f.assign(mass=f.mass.map("{:,}".format).str.replace(",", "\u202f"))),
} | {
    f"missing as {na}": lambda f, na=na: text(f, na_rep=na) for na in ("NA", "n/a", "?", "NULL", "-", "None")
}


def assert_same(found, clean):
    assert found.schema.columns == clean.schema.columns
    assert (found.schema.classes, found.schema.vocabulary) == (clean.schema.classes, clean.schema.vocabulary)
    assert_array_equal(found.train.x, clean.train.x)
    assert_array_equal(found.train.y, clean.train.y)


@pytest.mark.parametrize("block", [1 << 19, 150], ids=["one block", "many blocks"])
@pytest.mark.parametrize("form", FORMS)
def test_an_untidy_file_reads_as_the_clean_one(form, block, birds, write, load, monkeypatch):
    clean = load(write(birds, "clean.csv"))
    monkeypatch.setattr(delimited, "_MOST_BLOCK_CHARACTERS", block)
    assert_same(load(write(FORMS[form](birds))), clean)


@pytest.mark.parametrize("form", FORMS)
def test_it_does_so_too_where_arrow_types_the_columns(form, birds, write, load, monkeypatch):
    clean = load(write(birds, "clean.csv"))
    monkeypatch.setattr(delimited, "_MOST_BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(delimited, "_HEAD_LINES", 15)
    assert_same(load(write(FORMS[form](birds))), clean)


def test_codes_and_slips_far_down_a_long_file_are_seen(write, load, refusal):
    rows = [f"{at % 97},{at / 7:.3f},{at % 5},{at % 3}" for at in range(3000)]
    data = load(write("\n".join(["n,x,who,label", *rows, "1,0.5,04,02"])), group="who")
    assert (data.schema.classes, len(set(data.train.groups))) == (("0", "1", "02", "2"), 6)
    assert_array_equal(data.train.x[:3000, 1], np.float32([f"{at / 7:.3f}" for at in range(3000)]))
    assert 'row 3002, column "x": "O.5" is not' in refusal(
        write("\n".join(["n,x,who,label", *rows, "1,O.5,4,2"]))
    )


def test_a_table_too_large_to_keep_is_read_again(birds, write, load, monkeypatch):
    kept = load(path := write(birds))
    monkeypatch.setattr(table, "MOST_KEPT_BYTES", 100)
    assert_same(load(path), kept)


@pytest.mark.parametrize("name", ["data.xlsx", "data.parquet", "DATA.CSV"])
def test_other_forms_read_as_the_csv(name, birds, write, load):
    assert_same(load(write(birds, name)), load(write(birds, "clean.csv")))


@pytest.mark.parametrize("form", ["title and semicolons", "UTF-16", "saved index", "aligned with spaces"])
def test_the_guesses_given_as_options_change_nothing(form, birds, write, load):
    path = write(FORMS[form](birds))
    guessed = load(path)
    assert_same(load(path, **guessed.guesses), guessed)


@pytest.mark.parametrize(
    ("form", "said"),
    [
        ("title", "Birds"),
        ("total", "Total"),
        ("units under the names", "units: mm, g"),
        ("letter case", '"DREAM" as "Dream"'),
        ("cp1252", "cp1252"),
        ("saved index", "only an id"),
        ("missing as -", '"-" as a missing value'),
        ("thousands commas", "thousands separators"),
    ],
)
def test_what_was_changed_is_noted(form, said, birds, write, load):
    assert said in " ".join(load(write(FORMS[form](birds))).notes)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Gentoo,Dream,about 40,4000,male,2007", 'row 6, column "bill_length": "about 40" is not a number'),
        ("Gentoo,Dream,-inf,4000,male,2007", 'row 6, column "bill_length": "-inf" is infinite'),
        ("Gentoo,Dream,1e60,4000,male,2007", '"1e60" is infinite, or too large'),
        ('Gentoo,Dream,"40,5",4000,male,2007', '"40,5" is not a number where the decimal mark is "."'),
        ("Gentoo,Dream,40,5,4000,male,2007", "row 6: this row has more cells than the header's 6"),
        ('Gentoo,"Dream,40.5,4000,male,2007', "row 6: a quote"),
        ('Gentoo,",40.5,4000,male,2007\nGentoo,",40.5,4000,male,2007', "row 6: a quote"),
        ('Gentoo,Dream,40.5,4000,male,"\nGentoo,Dream,40.5,4000,male,"', "row 6: a quote"),
        ('",",40.5,4000,male,2007', "row 6: a quote"),
        ('Gentoo,"""",40.5,4000,male,2007', 'row 6, column "island": " is a ditto mark'),
        ("〃,Dream,40.5,4000,male,2007", 'row 6, column "species": 〃 is a ditto mark'),
        ("species,sex,bill_length,mass,island,year", "row 6: another table starts here"),
        ("Gentoo,Dream,40mm,4000,male,2007", '"40mm" is not a number'),
        ("Gentoo,Dream,40%,4000,male,2007", '"40%" is not a number'),
    ],
)
def test_a_bad_row_is_named(line, said, birds, write, refusal):
    assert said in refusal(write(with_line(birds, 5, line)))


@pytest.mark.parametrize(("first", "second"), [(",", ";"), (",", "\t"), (";", ","), ("\t", "|")])
@pytest.mark.parametrize("header", [True, False])
def test_a_pasted_table_with_another_separator_is_named(first, second, header, birds, write, refusal):
    pasted = text(birds, sep=first) + text(birds.head(5), sep=second, header=header)
    said = refusal(write(pasted))
    assert f"row {len(birds) + 2}" in said and f"separated by {second!r}" in said


def test_rows_keep_their_numbers_across_blocks_and_blank_lines(birds, write, refusal, monkeypatch):
    monkeypatch.setattr(delimited, "_MOST_BLOCK_CHARACTERS", 200)
    content = "Title\n\n" + with_line(birds, 9, "") + "Gentoo,Dream,oops,4000,male,2007\n"
    assert "row 65," in refusal(write(content))


def test_a_note_of_two_lines_with_commas_is_one_cell(write, load):
    data = load(write("x,label,note\n" + '1.5,a,"one\ntwo, three, four"\n2.5,b,fine\n' * 3))
    assert data.schema.vocabulary == ("fine", "one two, three, four")


def test_a_column_with_the_other_decimal_mark_is_not_dropped(birds, write, refusal):
    frame = birds.assign(depth=birds.bill_length / 4, wing=[f"{at},5" for at in range(60)])
    assert '"0,5" is not a number where the decimal mark is "."' in refusal(write(frame))


def test_plain_letters_need_no_code_page(write, load):
    data = load(
        write("Image,Id\n" + "".join(f"000{at:x}a,{'bar' if at % 2 else 'post'}\n" for at in range(16)))
    )
    assert data.guesses["encoding"] == "utf-8"


def test_a_short_row_is_kept_and_noted(birds, write, load):
    data = load(write(with_line(birds, 5, "Gentoo,Dream,40.5")))
    assert np.isnan(data.train.x[4]).tolist() == [False, False, True, True, True]
    assert "end early (row 6)" in " ".join(data.notes)


def test_a_number_that_reads_two_ways_is_not_guessed(write, load, refusal):
    path = write("mass\tlabel\n3,750\ta\n4,200\tb\n3,100\ta\n5,000\tb\n")
    assert '"3,750" could be 3750 or 3.750' in refusal(path)
    assert load(path, decimal=".").train.x[0, 0] == 3750
    assert load(path, decimal=",").train.x[0, 0] == 3.75


def labelled(classes, encoding):
    return ("x,label\n" + "".join(f"{at / 7:.3f},{classes[at % 2]}\n" for at in range(100))).encode(encoding)


@pytest.mark.parametrize(
    ("classes", "encoding"),
    [
        (("брак", "годен"), "cp1251"),
        (("불량", "정상"), "cp949"),
        (("£5", "€€€"), "cp1252"),
        (("20 µm", "5 °C"), "cp1252"),
    ],
)
def test_a_code_page_is_recognised_and_holds_for_new_data(classes, encoding, write, load, refusal):
    data = load(path := write(labelled(classes, encoding)))
    assert data.schema.classes == classes and f"read as {encoding}. If letters look" in " ".join(data.notes)
    assert load(path, test=write(f"x,label\n1,{classes[1]}".encode(encoding), "test.csv")).test.y == [1]
    assert "not all in the encoding utf-8" in refusal(path, encoding="utf-8")


def test_a_doubtful_code_page_is_asked_for(write, load, refusal):
    path = write(labelled(("不良", "良品"), "shift_jis"))
    assert 'to tell its encoding. Save it as UTF-8, or set "encoding"' in refusal(path)
    assert load(path, encoding="shift_jis").schema.classes == ("不良", "良品")


def test_an_earlier_result_still_reads_any_code_page_as_cp1252(write, load):
    path = write("цена,label\n1,p\n2,q\n3,p\n4,q\n".encode("cp1251"))
    earlier = Schema(**load(path, encoding="cp1252").schema.model_dump(exclude={"code_page"}))
    assert load_new(path, earlier).x.ravel().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("piece", range(4096, 4100))
def test_accents_far_into_a_file_are_read_wherever_a_piece_ends(encoding, piece, write, load, monkeypatch):
    monkeypatch.setattr(text_file, "_PIECE", piece)
    rows = [f"{at % 7},{'oui' if at < 1500 else 'été'}\n" for at in range(3000)]
    assert load(write("".join(["x,label\n", *rows]).encode(encoding))).schema.classes == ("oui", "été")


def test_an_untidy_workbook(birds, write, load, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Birds")
    sheet["C2"] = "Field season"
    rows = [list(birds), *birds.astype(object).where(birds.notna(), None).to_numpy().tolist()]
    rows[2][2] = str(rows[2][2]).replace(".", ",")
    for row, cells in enumerate(rows, 4):
        for column, cell in enumerate(cells, 3):
            sheet.cell(row, column, cell)
    sheet.merge_cells("C5:C24")
    book.save(tmp_path / "book.xlsx")

    data = load(tmp_path / "book.xlsx")
    assert_same(data, load(write(birds)))
    assert (data.guesses["sheet"], data.guesses["header_row"]) == ("Birds", 4)
    assert data.outline.sheets == ("Sheet", "Birds")
    assert data.outline.rows[3][0] == "species"
    assert_same(load(tmp_path / "book.xlsx", **data.guesses), data)


def test_a_wrong_sheet_gets_a_suggestion(birds, write, refusal):
    assert 'Did you mean "Birds"' in refusal(write(birds, "data.xlsx", sheet_name="Birds"), sheet="bird")


WORDS = st.sampled_from(["plain", "a, b", "a; b", 'say "hi"', "two\nlines", "naïve", "tab\there"])


@given(
    rows=st.lists(st.tuples(st.integers(-9999, 9999), WORDS), min_size=6, max_size=30),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,"]),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
)
def test_whatever_pandas_writes_comes_back(rows, marks, encoding, tmp_path_factory):
    frame = pd.DataFrame({"size": [n / 4 + 0.01 for n, _ in rows], "word": [word for _, word in rows]})
    frame["label"] = np.arange(len(frame)) % 2
    path = tmp_path_factory.mktemp("table") / "data.csv"
    frame.to_csv(path, index=False, sep=marks[0], decimal=marks[1], encoding=encoding)
    data = load_dataset(DataSpec(path=path))
    assert_array_equal(data.train.x[:, 0], frame["size"].astype(np.float32))
    words = [data.schema.vocabulary[int(code)] for code in data.train.x[:, 1]]
    assert words == [" ".join(word.split()) for word in frame.word]
