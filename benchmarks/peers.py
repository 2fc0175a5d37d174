"""What a user would write in five lines."""

import json
import subprocess
import sys
import tempfile
import time
import venv
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.learners.features.weights import Pretrained, fetched
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone

AEON = "aeon==1.6.0"
ENVIRONMENT = Path(__file__).parents[1] / ".venv" / "aeon"


@cache
def _minirocket() -> "subprocess.Popen[str]":
    python = ENVIRONMENT / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    if not (installed := ENVIRONMENT / AEON).exists():
        venv.create(ENVIRONMENT, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", AEON], check=True)
        installed.touch()
    script = Path(__file__).with_name("minirocket.py")
    return subprocess.Popen([python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def minirocket(dataset: Dataset, seed: int, *more_tests: NDArray[Any]) -> dict[str, Any]:
    """Its accuracy on the test set and on each further version of it, and the seconds for all that."""
    process, test = _minirocket(), dataset.test
    assert process.stdin and process.stdout and test
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "task.npz"
        np.savez(
            file,
            x=dataset.train.x,
            y=dataset.train.labels,
            tests=[test.x, *more_tests],
            labels=test.labels,
            seed=seed,
        )
        print(file, file=process.stdin, flush=True)
        return dict(json.loads(process.stdout.readline()))


def trees(dataset: Dataset, seed: int) -> dict[str, float]:
    train, test = dataset.train, dataset.test
    assert test
    models = {"boosted": HistGradientBoostingClassifier, "extra": ExtraTreesClassifier}
    return {
        name: model(random_state=seed).fit(train.x, train.y).score(test.x, test.y)
        for name, model in models.items()
    }


@cache
def _pretrained() -> Pretrained:
    return Pretrained(fetched(Backbone.named(DEFAULT_BACKBONE), CancelToken()))


def backbone_features(x: NDArray[Any], side: int) -> NDArray[Any]:
    return _pretrained().at(side)(as_float(torch.as_tensor(x))).numpy()


def linear_probe(dataset: Dataset, side: int = 140) -> dict[str, float]:
    """Logistic regression on the features of DINOv2, and the seconds of that one pass over the data."""
    assert dataset.test
    _pretrained().at(side)  # Loading is not timed.
    began = time.perf_counter()
    train, test = (backbone_features(each.x, side) for each in (dataset.train, dataset.test))
    seconds = time.perf_counter() - began
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(train, dataset.train.y)
    return {"test": model.score(test, dataset.test.y), "seconds": seconds}
