"""Models whose faults are known, and results whose verdicts are given."""

import numpy as np
import torch
from torch import nn

from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Finished, Judged, Started
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.stats.evidence import Affected

CLASSES = ("left", "middle", "right")
MIRROR = {"name": "mirror", "kind": "flip", "depends": "yes"}
UPSIDE_DOWN = {"name": "upside down", "kind": "flip", "axis": "vertical", "depends": "no"}
LIGHT = {"name": "light", "kind": "brightness", "factor": 3, "depends": "no"}


def spots(count=90, seed=0):
    """A red spot in the upper half of a bluish image. The label is the third that it lies in."""
    rng, y = np.random.default_rng(seed), np.arange(count) % 3
    x = rng.integers(0, 12, (count, 3, 12, 12))
    x[:, 2] += 20
    for image, label in zip(x, y, strict=True):
        top = rng.integers(0, 3)
        image[0, top : top + 3, 4 * label + 1 : 4 * label + 3] = rng.integers(60, 80)
    return x.astype(np.uint8), np.array(CLASSES)[y]


def spots_dataset(count=90):
    x, labels = spots(count)
    schema = Schema(kind="images", shape=x.shape[1:], classes=CLASSES, channels=("red", "green", "blue"))
    return Dataset(schema, Examples(x, np.searchsorted(CLASSES, labels)))


def spots_file(folder, symmetries=(MIRROR, UPSIDE_DOWN, LIGHT), audit=""):
    import tomli_w

    x, labels = spots()
    np.savez(folder / "spots.npz", x=x, y=labels)
    text = tomli_w.dumps({"format": 1, "data": {"path": "spots.npz"}, "symmetry": list(symmetries)})
    (folder / "spots.toml").write_text(f"{text}\n[audit]\n{audit}\n")
    return folder / "spots.toml"


class Spotter(nn.Module):
    """Finds the reddest third. Each option plants a fault."""

    def __init__(self, *, rows=12, least=None, mirrored=False):
        super().__init__()
        self.rows, self.least, self.mirrored = rows, least, mirrored
        self.gain = nn.Parameter(torch.tensor(40.0))

    def forward(self, x):
        thirds = x[:, 0, : self.rows].reshape(-1, self.rows, 3, 4).amax(dim=(1, 3))
        if self.mirrored:
            thirds = thirds.maximum(thirds.flip(1)) * torch.tensor([1, 1, 0.99])
        if self.least:  # In the dark, it says "middle".
            thirds = thirds.maximum(torch.tensor([0, self.least, 0]))
        return self.gain * thirds


def save_program(module, path, example, dynamic=True):
    shapes = ({0: torch.export.Dim.AUTO},) if dynamic else None
    torch.export.save(torch.export.export(module.eval(), (example,), dynamic_shapes=shapes), path)
    return path


def save_onnx(path, *, shape=("n", 3, 12, 12), rows=6, opset=13):
    """As Spotter, written by hand, since the exporter takes seconds."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    weights = np.zeros((3, 12, 12, 3), np.float32)
    for third in range(3):
        weights[0, :rows, 4 * third : 4 * third + 4, third] = 10
    weights = weights.transpose(1, 2, 0, 3) if shape[-1] == 3 else weights
    graph = helper.make_graph(
        [helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["scores"])],
        "spotter",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("scores", TensorProto.FLOAT, [shape[0], 3])],
        [numpy_helper.from_array(weights.reshape(-1, 3), "w")],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8), path)
    return path


def turning(label, into, cost=0.69):
    return Affected(label=label, confused_with=into, cost=cost, low=0.9 * cost, tolerance=0.03, example=0)


def judged_result(dataset, *symmetries):
    """Each symmetry is a pair: its table, and the fields of its evidence."""
    tables = [{key: value for key, value in each.items() if key != "depends"} for each, _ in symmetries]
    result = Result.planned(Experiment.model_validate({"data": {"path": "given"}, "symmetry": tables}))
    evidence = [
        Judged(
            **{"verdict": "invariant", "cost": 0, "low": 0, "high": 0, "tolerance": 0.03, "occurrence": 1}
            | {"symmetry": name, "affected_classes": len(fields.get("affected", ()))}
            | fields
        )
        for name, (_, fields) in zip(result.experiment.names, symmetries, strict=True)
    ]
    verdicts = {
        verdict: tuple(each.symmetry for each in evidence if each.verdict == verdict)
        for verdict in ("depends", "invariant", "unclear")
    }
    sizes = {"train_examples": len(dataset.train), "validation_examples": 0, "test_examples": 0}
    started = Started(data=dataset.schema, fingerprint=fingerprint(dataset.train), device="cpu", **sizes)
    result.events = [started, *evidence, Finished(seconds=0, **verdicts)]
    return result


SWAPS_SIDES = {
    "verdict": "depends",
    "low": 0.4,
    "affected": (turning("left", "right"), turning("right", "left")),
}
