"""Whatever a reader is given, it gives a result or an InputError."""

import random
import re
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch

from asymmetry.engine.api import InputError, load_experiment, load_model, probabilities, read_result
from asymmetry.engine.data.load import load_dataset, load_new
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.report.plots import PLOTS
from asymmetry.engine.report.sheets import SHEETS
from asymmetry.engine.results.hdf5 import read_summary
from asymmetry.engine.results.summary import as_json, details
from asymmetry.engine.spec.experiment_file import experiment_text, validated
from asymmetry.engine.symmetries.kinds.properties import Formula
from samples import SERIES, bound, examples_for

TRIALS = 40
PINNED = Path(__file__).parent / "results"
PIECES = [
    *"[]{}()=,.:\"'\\#@?-*/% \n\t\0",
    "",
    "nan",
    "inf",
    "1e999",
    "-1",
    "0",
    "9" * 30,
    "true",
    "null",
    "é",
    "[]",
    "**",
]
TS = (
    "@problemName W\n@univariate false\n@classLabel true a b\n@data\n"
    + "1,2,3,4:2,?,1,0:a\n4,3,2,1:0,1,2,3:b\n" * 4
)


def mutated(text, chance):
    words = re.findall(r"\w+|\W", text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(words))
        words[at] = chance.choice(
            [chance.choice(PIECES), chance.choice(words), words[at] + chance.choice(PIECES)]
        )
    return "".join(words)


def outcomes(attempt, trials):
    """Both outcomes must occur, or the mutations were too mild or too wild."""
    chance, accepted = random.Random(0), 0
    for _ in range(trials):
        with suppress(InputError):
            attempt(chance)
            accepted += 1
    return 0 < accepted < trials


def test_the_experiment_reader(tmp_path):
    texts = [
        experiment_text(load_experiment(f"example:{name}"))
        for name in ("poker", "pendulum", "colored-mnist-irm")
    ]

    def attempt(chance):
        (tmp_path / "e.toml").write_text(mutated(chance.choice(texts), chance), encoding="utf-8")
        experiment_text(load_experiment(tmp_path / "e.toml"))

    assert outcomes(attempt, TRIALS * 6)


def test_the_formula_reader():
    def attempt(chance):
        formula = mutated(
            "max(c0) - c1[0] ** 2 / (1 + std(diff(c2))) + where(mean(c3) > 0, pi, c4[-1] % 2)", chance
        )
        symmetry = bound(SERIES, validated(Formula, {"formula": formula}))["property"]
        assert symmetry.measure(examples_for(SERIES, 3)).shape == (3, 1)

    assert outcomes(attempt, TRIALS * 10)


def test_the_series_reader(tmp_path):
    def attempt(chance):
        (tmp_path / "w.ts").write_text(mutated(TS, chance), encoding="utf-8")
        assert np.isfinite(load_dataset(DataSpec(path=tmp_path / "w.ts")).train.x).all()

    assert outcomes(attempt, TRIALS * 6)


TABLES = {
    "plain.csv": "Birds\nid,mass,site,rate,label\n" + '1,"1,200.5",north,5%,a\n2,980,"south, far",7%,b\n' * 4,
    "orange.tab": "mass\tripe\tnote\nc\td\ts\n\tclass\tmeta\n" + "1.5\tno\tx\n2.5\tyes\ty\n" * 4,
    "lists.csv": "pixels;k_a;k_b\n" + f"{'1 2 3 40 ' * 4};1;0\n{'9 8 7 200 ' * 4};0;1\n" * 4,
    "weka.arff": "@relation r\n@attribute 'a b' {x,'y z'}\n@attribute n real\n@attribute k {p,q}\n@data\n"
    + "x,1.5,p\n{0 'y z',1 2,2 q}\n" * 4,
}


@pytest.mark.parametrize("name", TABLES)
def test_the_table_readers(tmp_path, name):
    (path := tmp_path / name).write_text(TABLES[name], encoding="utf-8")
    schema = load_dataset(DataSpec(path=path)).schema

    def attempt(chance):
        path.write_text(mutated(TABLES[name], chance), encoding="utf-8")
        x = load_new(path, schema).x if chance.random() < 0.4 else load_dataset(DataSpec(path=path)).train.x
        assert len(x) and not np.isinf(x).any()

    assert outcomes(attempt, TRIALS * 2)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ragged.ts", "@data\n" + ":" * 10**5 + "1," * 10**5),
        ("sparse.arff", "@attribute a real\n" * 20_000 + "@data\n" + "{}\n" * 200_000),
        ("wide.csv", "a," * 60_000 + "\n" + "1," * 60_000),
    ],
    ids=["series", "sparse", "wide"],
)
def test_a_small_file_that_would_fill_the_memory(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match="the limit"):
        load_dataset(DataSpec(path=tmp_path / name))


def test_a_column_whose_name_is_a_huge_number(tmp_path):
    (tmp_path / "t.csv").write_text(f"a,b{'9' * 5000},label\n" + "1.5,2,x\n2.5,3,y\n" * 2, encoding="utf-8")
    assert load_dataset(DataSpec(path=tmp_path / "t.csv")).train.x[1].tolist() == [2.5, 3]


def put_to_use(path):
    read_summary(path)
    result = read_result(path)
    details(result), as_json(result)
    for make in (*SHEETS.values(), *PLOTS.values()):
        make(result)
    model = load_model(result)
    probabilities(model, torch.zeros(2, *model.schema.shape).numpy())


def test_the_result_reader_on_damaged_bytes(tmp_path):
    whole = (PINNED / "format1" / "table.h5").read_bytes()

    def attempt(chance):
        content = bytearray(whole[: chance.choice([None, None, None, chance.randrange(len(whole))])])
        for _ in range(chance.randint(1, 8) * bool(content)):
            content[chance.randrange(len(content))] = chance.randrange(256)
        (tmp_path / "r.h5").write_bytes(content)
        put_to_use(tmp_path / "r.h5")

    assert outcomes(attempt, TRIALS)


def test_the_result_reader_on_changed_contents(tmp_path):
    def attempt(chance):
        source = PINNED / chance.choice(["format2/images.h5", "format3/search.h5"])
        (path := tmp_path / "r.h5").write_bytes(source.read_bytes())
        with h5py.File(path, "r+") as file:
            names = []
            file.visititems(
                lambda name, item: (
                    names.append(name) if isinstance(item, h5py.Dataset) and item.size else None
                )
            )
            name = chance.choice(chance.choice([names, ["data", "outcome", "model/spec", "experiment"]]))
            value, how = file[name][()], chance.random()
            del file[name]
            if isinstance(value, bytes):
                file[name] = mutated(value.decode(), chance).replace("\0", "")
            elif how < 0.7:
                file[name] = (
                    chance.choice([value[:1], np.stack([value] * 2), np.full(value.shape, -7), np.nan])
                    if value.ndim
                    else [1]
                )
        put_to_use(path)

    assert outcomes(attempt, TRIALS)


@pytest.mark.parametrize("how", ["external link", "external storage", "virtual", "soft link", "loop"])
def test_a_stranger_s_result_reads_no_other_file(tmp_path, how):
    with h5py.File(secret := tmp_path / "secret.h5", "w") as file:
        file["x"] = np.arange(8.0)
    (path := tmp_path / "r.h5").write_bytes((PINNED / "format1" / "table.h5").read_bytes())
    with h5py.File(path, "r+") as file:
        if how == "external storage":
            file.create_dataset("summary", (8,), "u1", external=[(str(secret), 0, 8)])
        elif how == "virtual":
            (layout := h5py.VirtualLayout((8,), "f8"))[:] = h5py.VirtualSource(secret, "x", (8,))
            file.create_virtual_dataset("summary", layout)
        else:
            links = {
                "external link": h5py.ExternalLink(secret, "x"),
                "soft link": h5py.SoftLink("/data"),
                "loop": file["/"],
            }
            file["summary"] = links[how]
    for read in (read_result, read_summary):
        with pytest.raises(InputError, match=r"is a link|not stored plainly"):
            read(path)


def test_an_attribute_of_a_strange_type_is_refused_unread(tmp_path):
    (path := tmp_path / "r.h5").write_bytes((PINNED / "format1" / "table.h5").read_bytes())
    with h5py.File(path, "r+") as file:
        (ragged := np.empty((), h5py.vlen_dtype("u1")))[()] = np.zeros(3, "u1")
        file["versions"].attrs["torch"] = ragged
    with pytest.raises(InputError, match="neither numbers nor text"):
        read_result(path)
