"""NumPy's files."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymmetry.assets.script.common import About, Refusal

ARRAYS = (".npy", ".npz")


def load_array(path: Path, about: About) -> NDArray[Any]:
    wanted = about["preprocessing"]["array"]
    try:
        with path.open("rb") as file:
            x = np.load(file, allow_pickle=False)
            if not isinstance(x, np.ndarray):
                names = [name for name in x.files if name.lower() == wanted.lower() or len(x.files) == 1]
                if len(names) != 1 or (len(x.files) > 1 and "train" in wanted.lower()):
                    raise Refusal(f"it is unclear which of the arrays {x.files} holds the examples")
                x = x[names[0]]
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise Refusal("it is damaged, or holds Python objects") from error
    if x.dtype.kind not in "biuf" or not x.size:
        raise Refusal("its array holds no real numbers")
    return np.asarray(x)
