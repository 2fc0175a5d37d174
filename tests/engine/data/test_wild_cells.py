import numpy as np
import pandas as pd
import pytest

from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import DataSpec


def notes_on(folder, x, **options):
    lines = [f"{a:.3f},{b:.3f},{'pq'[at % 2]}" for at, (a, b) in enumerate(x)]
    (path := folder / "cells.csv").write_text("\n".join(["a,b,label", "0,0,", *lines]))
    notes = load_dataset(DataSpec(path=path, label="label", **options)).notes
    return [each for each in notes if "far from the rest" in each]


@pytest.mark.parametrize("wild", [-9999, 999])
def test_a_wild_cell_is_named_by_its_place_in_the_file(tmp_path, wild):
    x = np.random.default_rng(0).normal(size=(100, 2))
    x[40, 1] = wild
    (note,) = notes_on(tmp_path, x)
    assert f'1 cell lies far from the rest of the column: {wild} in row 43, column "b".' in note
    assert not notes_on(tmp_path, x, missing=("", f"{wild:.3f}"))


def test_a_code_in_many_cells_is_counted(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 2))
    x[::4, 0] = -999
    assert notes_on(tmp_path, x)[0].startswith("25 cells lie far")


def test_a_long_tail_is_not_wild(tmp_path):
    assert not notes_on(tmp_path, np.random.default_rng(0).lognormal(0, 2, (1000, 2)))


def test_a_wild_label_is_named_and_not_learnt_from(write, load, refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)).round(4), columns=["a", "target"])
    clean = load(write(frame.drop(index=57), "clean.csv"))
    frame.loc[57, "target"] = -9999
    data = load(path := write(frame), test=path)
    assert data.schema.amount == clean.schema.amount and np.array_equal(data.train.x, clean.train.x)
    assert len(data.test) == 100 and " ".join(data.notes).count("far from the rest: -9999 in row 59.") == 2
    assert load(path, wild_labels=True).train.values.min() == -9999
    frame.loc[:29, "target"] = -9999
    assert "31 labels lie far from the rest: -9999 in row 2" in refusal(write(frame))
    assert len(load(write(frame), missing=("-9999.0",)).train) == 69
