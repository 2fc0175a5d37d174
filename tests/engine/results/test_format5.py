"""Files that 3ad4b32 wrote, one for each classifier and kind of feature. They are never regenerated."""

import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from asymmetry.engine.api import amounts, export, load_model, probabilities, read_result
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.results.summary import as_json, details

FOLDER = Path(__file__).parent / "format5"
SAID = json.loads((FOLDER / "expected.json").read_text())


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format5")
    with tarfile.open(FOLDER / "results.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.mark.filterwarnings("ignore:.*did not finish")
@pytest.mark.parametrize("name", SAID)
def test_it_predicts_as_it_did(name, files):
    result = read_result(files / f"{name}.h5")
    predict = amounts if result.numeric else probabilities
    with np.load(FOLDER / "expected.npz") as expected:
        for role in ("predictions", "plain")[: 1 + bool(result.baseline)]:
            found = predict(load_model(result, plain=role == "plain"), expected[f"{name}_x"])
            assert found == pytest.approx(expected[f"{name}_{role}"], abs=1e-4)


@pytest.mark.parametrize("name", SAID)
def test_it_keeps_its_verdicts_and_evidence_even_when_saved_again(name, files, tmp_path):
    write_result(old := read_result(files / f"{name}.h5"), tmp_path / "again.h5")
    for result in (old, read_result(tmp_path / "again.h5")):
        said = json.loads(json.dumps(as_json(result)))
        said["evidence"] = [
            {key: found[key] for key in stored}
            for found, stored in zip(said["evidence"], SAID[name]["evidence"], strict=True)
        ]
        assert {key: said[key] for key in SAID[name]} == SAID[name]
        assert details(result)


def test_a_copy_has_no_sketches_of_examples_and_no_full_path(files, tmp_path):
    sketched = next(each for each in (read_result(files / f"{name}.h5") for name in SAID) if each.novelty)
    export(sketched, tmp_path / "copy.h5")
    with h5py.File(tmp_path / "copy.h5") as file:
        assert "novelty" not in file and b'path = "/' not in file["experiment"][()]
