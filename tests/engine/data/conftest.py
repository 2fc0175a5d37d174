import numpy as np
import pandas as pd
import pytest
from PIL import Image

from asymmetry.engine.data.failures import LoadError
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import ALL_KINDS, DataSpec


@pytest.fixture
def load():
    return lambda path, kinds=ALL_KINDS, **options: load_dataset(DataSpec(path=path, **options), kinds=kinds)


@pytest.fixture
def refusal(load):
    """The message with which loading fails."""

    def message(path, **options):
        with pytest.raises(LoadError) as caught:
            load(path, **options)
        return str(caught.value)

    return message


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a frame to a file, and give its path."""

    def written(content, name="data.csv", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            save = {".xlsx": content.to_excel, ".parquet": content.to_parquet}.get(
                path.suffix, content.to_csv
            )
            save(path, **{"index": False} | options)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def birds():
    """A table like the penguins': the label first, numbers and categories, some cells missing."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "species": np.repeat(["Adélie", "Chinstrap", "Gentoo"], 20),
            "island": np.tile(["Biscoe", "Dream", "Biscoe", "Torgersen"], 15),
            "bill_length": rng.normal(44, 5, 60).round(1),
            "mass": rng.integers(108, 252, 60) * 25,
            "sex": np.tile(["male", "female"], 30),
            "year": np.tile([2007, 2008, 2009], 20),
        }
    )
    frame.loc[3, ["bill_length", "sex"]] = None
    return frame


@pytest.fixture
def image_folder(tmp_path):
    """Make class folders of random images; gives the folder and the pixels, in sorted order."""

    def make(name="pictures", classes=("cat", "dog"), each=3, shape=(8, 8, 3), seed=0):
        pixels = np.random.default_rng(seed).integers(0, 256, (len(classes) * each, *shape), np.uint8)
        for index, image in enumerate(pixels):
            path = tmp_path / name / classes[index // each] / f"{index:03}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(image).save(path)
        return tmp_path / name, pixels.transpose(0, 3, 1, 2) if len(shape) == 3 else pixels[:, None]

    return make
