"""A tiny ResNet with timm's names for its layers stands in for a download."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from asymmetry.engine.api import InputError, fit, invariance_error, load_model, predict, read_result, score
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.files import home
from asymmetry.engine.learners.features.resnet import DEVIATION, MEAN, ResNetFeatures
from asymmetry.engine.learners.features.weights import fetched
from asymmetry.engine.spec.backbones import backbone_for
from samples import IMAGES, QUICK, TABLE, pairs_experiment

NAME = "resnet18.tiny"


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shrink = nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential(*shrink[: 2 * (stride > 1)])

    def forward(self, x):
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu())) + self.downsample(x)).relu()


@pytest.fixture
def resnet():
    torch.manual_seed(0)
    network = nn.Sequential()
    network.conv1, network.bn1 = nn.Conv2d(3, 4, 7, 2, 3, bias=False), nn.BatchNorm2d(4)
    network.pool = nn.Sequential(nn.ReLU(), nn.MaxPool2d(3, 2, 1))
    for stage in range(1, 5):
        network.add_module(f"layer{stage}", nn.Sequential(Block(4, 4, 1 + (stage > 1)), Block(4, 4, 1)))
    network(torch.randn(8, 3, 96, 96))
    (folder := home() / "pretrained" / NAME).mkdir(parents=True)
    save_file(network.state_dict(), folder / "model.safetensors")
    return network.eval()


def weights_of(name, schema):
    return fetched(backbone_for(pairs_experiment(training={"pretrained": name}), schema), CancelToken())


def test_the_backbone_computes_the_resnet(resnet):
    backbone, x = ResNetFeatures(weights_of(NAME, IMAGES)), torch.rand(3, 3, 96, 96)
    expected = resnet((x - torch.tensor(MEAN)[:, None, None]) / torch.tensor(DEVIATION)[:, None, None])
    first = backbone(x)
    assert (
        torch.allclose(first[:, -4:], expected.mean(dim=(2, 3)), rtol=1e-2, atol=1e-3) and first[:, -4:].any()
    )


def test_a_result_needs_no_pretrained_file_and_is_invariant(resnet, tmp_path):
    y = np.arange(60) % 2
    x = (
        np.random.default_rng(0).integers(60, size=(60, 3, 8, 8), dtype=np.uint8)
        + (150 * y).astype(np.uint8)[:, None, None, None]
    )
    settings = {**QUICK, "training": {"steps": 40, "pretrained": NAME}}
    fit(x, y, [{"kind": "flip", "depends": "no"}, {"kind": "invert"}], out=tmp_path / "r.h5", **settings)
    (home() / "pretrained" / NAME / "model.safetensors").unlink()
    result = read_result(tmp_path / "r.h5")
    assert result.model.network == result.baseline.network == "feature-mlp"
    assert invariance_error(load_model(result), x, ["flip"]) < 1e-5
    assert (predict(result, x).labels == y.astype(str)).mean() > 0.9


@pytest.mark.parametrize(("depends", "calls"), [("no", 4), ("yes", 1)])
def test_large_photographs_reach_the_backbone_in_full_batches(resnet, monkeypatch, depends, calls):
    x = np.random.default_rng(0).integers(256, size=(16, 3, 224, 224), dtype=np.uint8)
    settings = {"training": {"pretrained": NAME}}
    result = fit(x, np.arange(16) % 2, [{"kind": "rotate", "depends": depends}], **settings)
    sizes, features_of = [], ResNetFeatures.__call__
    monkeypatch.setattr(
        ResNetFeatures, "__call__", lambda own, views: sizes.append(len(views)) or features_of(own, views)
    )
    for use in (predict, score):
        sizes.clear()
        use(result, 255 - x)
        assert sum(sizes) == 16 * calls and len(sizes) <= calls + 1


@pytest.mark.parametrize(
    ("name", "schema", "message"),
    [
        ("../secrets", IMAGES, "not one of timm's plain ResNets"),
        (NAME, TABLE, "needs grey or colour images"),
        (NAME, IMAGES, "does not hold"),
    ],
)
def test_what_cannot_be_used_is_explained(resnet, name, schema, message):
    (home() / "pretrained" / NAME / "model.safetensors").write_bytes(b"not weights")
    with pytest.raises(InputError, match=message):
        weights_of(name, schema)
