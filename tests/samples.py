"""Small data and experiments for the engine's tests."""

from dataclasses import replace

import numpy as np
import torch
from PIL import Image

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.numeric_label import learn_numeric_label, ranges_of
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.learners.registry import new_network
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.runs.sources import read_code
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import write_experiment
from asymmetry.engine.symmetries.kind import Context, bind
from asymmetry.engine.symmetries.registry import kinds

CLASSES = ("no", "yes")
IMAGES = Schema(kind="images", shape=(3, 12, 12), classes=CLASSES, channels=("red", "green", "blue"))
SERIES = Schema(kind="series", shape=(6, 30), classes=CLASSES, channels=tuple(f"c{at}" for at in range(6)))
TABLE = Schema(
    kind="table",
    shape=(9,),
    classes=CLASSES,
    vocabulary=("x", "o", "blank"),
    columns=(
        *(Column(name=name, type="number", low=-2, high=2) for name in "abcdef"),
        *(Column(name=name, type="category", levels=(0, 1, 2)) for name in "pqr"),
    ),
)
SOUND = Schema(kind="sound", shape=(1, 500), classes=CLASSES, channels=("sound",), rate=2000)
SCHEMAS = {"images": IMAGES, "series": SERIES, "sound": SOUND, "table": TABLE}
QUICK = {"search": {"steps": 12}, "training": {"steps": 12}}


def examples_for(schema, count=24, seed=1):
    rng = np.random.default_rng(seed)
    x = (
        rng.random((count, *schema.shape))
        if schema.kind == "images"
        else rng.normal(size=(count, *schema.shape))
    )
    for position, column in enumerate(schema.columns):
        if column.levels:
            x[:, position] = rng.choice(column.levels, count)
    return torch.tensor(x, dtype=torch.float32)


def kind_of(kind, **parameters):
    return kinds()[kind].model_validate({"kind": kind, **parameters})


def bound(schema, *symmetries, device="cpu"):
    return bind(symmetries, Context(schema, device, read_code))


def untrained_model(schema, symmetries, edges=()):
    """Its weights are scaled up, so that its predictions vary visibly from example to example."""
    hypothesis = HypothesisSpace(symmetries, Context(schema), examples=100).of(edges)
    network, x = new_network(hypothesis, 0), examples_for(schema, 64, seed=2)
    network.calibrate(next(hypothesis.inputs(x)))
    model = InvariantModel(hypothesis, network).eval()
    with torch.no_grad():
        last = [layer for layer in network.modules() if isinstance(layer, torch.nn.Linear)][-1]
        last.weight /= model(x).diff(dim=1).std().clamp(min=1e-3)
        last.bias -= model(x).mean(dim=0)
    return model


def swap(first, second, **more):
    return {
        "name": first + second,
        "kind": "permute_columns",
        "columns": [first, second],
        "to": [second, first],
        **more,
    }


def pairs_dataset(count=400, seed=0):
    """The label needs the order of a and b, and not that of c and d. In training c < d; in the test c > d."""

    def draw(size, stream, descending):
        x = np.random.default_rng([seed, stream]).uniform(-2, 2, (size, 4)).astype(np.float32)
        x[:, 2:] = -np.sort(-x[:, 2:], axis=1) if descending else np.sort(x[:, 2:], axis=1)
        return Examples(x, ((x[:, 0] > x[:, 1]) ^ (x[:, 2] * x[:, 3] > 0)).astype(np.int64))

    schema = TABLE.model_copy(update={"shape": (4,), "columns": TABLE.columns[:4], "vocabulary": ()})
    return Dataset(schema, draw(count, 0, False), draw(200, 1, True))


def pairs_experiment(**settings):
    return Experiment.model_validate(
        {"data": {"path": "pairs.csv"}, "symmetry": [swap("a", "b"), swap("c", "d")], **settings}
    )


def table_of(x, y, classes="ABCDEFGH"):
    """Columns a, b, c and so on."""
    columns = tuple(Column(name=name, type="number", low=-2, high=2) for name in "abcdefgh"[: x.shape[1]])
    schema = Schema(kind="table", shape=x.shape[1:], classes=tuple(classes[: y.max() + 1]), columns=columns)
    return Dataset(schema, Examples(x.astype(np.float32), y.astype(np.int64)))


def sites_dataset(count=3000, seed=0, strengths=(2.5, 0.8), odds=(0, 0), numeric=False):
    """The label needs a, b is a shortcut of these strengths that the test reverses, and c is noise."""
    rng = np.random.default_rng(seed)

    def draw(strength, offset):
        a, b, c = rng.normal(size=(3, len(strength)))
        amounts = 2 * a + offset + rng.logistic(size=len(a))
        x = np.column_stack([a, b + strength * (amounts / 3 if numeric else (amounts > 0) - 0.5), c])
        return x.astype(np.float32), amounts

    places = np.arange(count) % len(strengths)
    parts = draw(np.array(strengths)[places], np.array(odds)[places]), draw(np.full(1000, -2), 0)
    amount, classes = learn_numeric_label(parts[0][1]) if numeric else (None, CLASSES)
    train, test = (
        Examples(x, ranges_of(y, amount), values=y) if numeric else Examples(x, (y > 0).astype(np.int64))
        for x, y in parts
    )
    schema = Schema(kind="table", shape=(3,), classes=classes, amount=amount, columns=TABLE.columns[:3])
    names = tuple("PQRSTU"[: len(strengths)])
    return Dataset(schema, replace(train, environments=places), test, environments=names)


def sites_experiment(steps=60, symmetry=(), training=None, searching=None, **environments):
    return Experiment.model_validate(
        {
            "data": {"path": "sites.csv", "environment": "site"},
            "search": searching or {"steps": 150},
            "training": {"steps": steps, **(training or {})},
            "environments": environments,
            "symmetry": symmetry,
        }
    )


def pairs_file(folder, count=200, **settings):
    """The pairs as a CSV file, and a quick experiment on it."""
    train = pairs_dataset(count).train
    lines = (",".join([*map(str, row), CLASSES[label]]) for row, label in zip(train.x, train.y, strict=True))
    (folder / "pairs.csv").write_text("\n".join(["a,b,c,d,class", *lines]))
    experiment = pairs_experiment(
        **{**QUICK, "data": {"path": folder / "pairs.csv", "label": "class"}, **settings}
    )
    write_experiment(experiment, folder / "pairs.toml")
    return folder / "pairs.toml"


def write_images(folder, names, seed):
    """Those with "dark" in their path are dark, with stripes across; the others light, with stripes down."""
    rng, stripes = np.random.default_rng(seed), np.tile(np.arange(14) // 2 % 2 * 50, (14, 1))
    for name in names:
        pixels = (stripes.T if "dark" in name else 150 + stripes)[:, :, None] + rng.integers(
            0, 40, (14, 14, 3)
        )
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype(np.uint8)).save(folder / name)
    return folder


def same_run(one, other):
    """Alike in every event and weight, but for how long things took."""
    events = [
        [each.model_dump(mode="json", exclude={"seconds"}) for each in run.events] for run in (one, other)
    ]
    weights = [{name: each.tolist() for name, each in run.weights.items()} for run in (one, other)]
    return bool(one.weights) and events[0] == events[1] and weights[0] == weights[1]


def tiny_dinov2():
    """Random weights, in place of a download."""
    from transformers import Dinov2Config, Dinov2Model

    config = Dinov2Config(
        hidden_size=16, num_attention_heads=1, num_hidden_layers=1, patch_size=14, image_size=56
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return {name: each.numpy() for name, each in Dinov2Model(config).state_dict().items()}


def shifted_by_label(schema, count=200, seed=1):
    """The first column or channel tells the label."""
    y = np.arange(count) % 2
    x = examples_for(schema, count, seed).numpy()
    x[y == 1, 0] += 0.5 if schema is IMAGES else 3
    return Dataset(schema, Examples(x, y))
