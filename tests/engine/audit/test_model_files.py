"""Models in files, and the `audit` command."""

import json
import zipfile
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from PIL import Image

from asymmetry.engine.api import InputError, audit, export, fit, mend, read_result
from asymmetry.engine.audit.foreign.image_processor import measured
from asymmetry.engine.audit.foreign.inputs import Preprocessing
from asymmetry.engine.audit.foreign.model import ForeignModel
from asymmetry.engine.cli import main
from asymmetry.engine.core.errors import ConsentRequired
from asymmetry.engine.core.files import runs_folder
from asymmetry.engine.spec.audit_settings import AuditSettings
from audited import CLASSES, LIGHT, UPSIDE_DOWN, Spotter, save_onnx, save_program, spots, spots_file
from samples import IMAGES, swap

DATA = spots()
X = torch.as_tensor(DATA[0]) / 255


@pytest.fixture
def command(capsys):
    def run(*arguments):
        status = main([str(each) for each in arguments])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return save_program(Spotter(rows=6), tmp_path_factory.mktemp("program") / "model.pt2", X[:4].clone())


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return target


def test_the_command_prints_saves_lists_and_compares(tmp_path, command):
    experiment, out = spots_file(tmp_path), tmp_path / "sound.h5"
    status, text, _ = command("audit", save_onnx(tmp_path / "half.onnx"), experiment, "--json")
    said = json.loads(text)
    assert (status, said["accuracy"], said["fragile"], said["blind"]) == (0, 1, ["upside down"], [])
    assert said["symmetries"]["upside down"]["changed"] > 0.5 and said["symmetries"]["light"]["accuracy"] == 1
    (listed,) = json.loads(command("history", "--json")[1])
    assert (listed["name"], listed["verdict"], listed["figure"]) == (
        "Audit of half.onnx on spots",
        "fragile under upside down",
        1,
    )
    text = command("audit", save_onnx(tmp_path / "whole.onnx", rows=12), said["result"], "--out", out)[1]
    assert "It is sound under mirror, upside down and light." in text and text.endswith(f"Saved to {out}\n")
    assert "a model blind in only some would pass" in text
    assert "It is sound" in command("verdict", out)[1]
    row = next(
        each
        for each in command("compare", said["result"], out)[1].splitlines()
        if each.startswith("upside down  ")
    )
    assert row.split()[3:] == ["fragile", "0.0%", "sound"]


def test_a_threshold_fails_the_command_and_still_saves(tmp_path, command):
    arguments = (
        "audit",
        save_onnx(tmp_path / "half.onnx"),
        spots_file(tmp_path),
        "--out",
        tmp_path / "a.h5",
        "--fail-above",
    )
    status, _, errors = command(*arguments, 0.1)
    assert status == 1 and "fails the audit on upside down" in errors and read_result(tmp_path / "a.h5").audit
    assert command(*arguments, 0.95)[0] == 0
    assert command(*arguments, 5)[0] == 2


@pytest.mark.parametrize("shape", [(1, 3, 12, 12), (7, 12, 12, 3), ("n", 432), ("n", 3, "h", "w")])
def test_the_shape_that_an_onnx_file_declares_is_served(tmp_path, shape):
    assert audit(save_onnx(tmp_path / "m.onnx", shape=shape), [LIGHT], data=DATA).audit.accuracy == 1


def test_grey_images_of_another_size_are_fitted_to_the_file(tmp_path):
    large = DATA[0][:, :1].repeat(2, axis=2).repeat(2, axis=3)
    result = audit(save_onnx(tmp_path / "m.onnx"), [LIGHT], data=(large, DATA[1])).audit
    assert result.accuracy == 1 and result.preprocessing == {
        "size": [12, 12],
        "pixels": [0, 1],
        "order": ["grey"] * 3,
    }


def test_scaling_and_cropping_are_those_of_pillow():
    settings = AuditSettings(size=21, crop=0.875, resample="bicubic")
    ours = Preprocessing(ForeignModel("", print), IMAGES, settings)(X[:1])[0, 0]
    theirs = Image.fromarray(X[0, 0].numpy()).resize((24, 24), Image.Resampling.BICUBIC).crop((1, 1, 22, 22))
    assert np.allclose(ours, theirs, atol=1e-5)


def test_a_program_needs_consent_and_is_not_unpickled_even_then(program, monkeypatch):
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("It was unpickled."))
    with pytest.raises(ConsentRequired, match="--allow-code"):
        audit(program, [UPSIDE_DOWN], data=DATA)
    assert audit(program, [UPSIDE_DOWN], data=DATA, allow_code=True).audit.symmetries[0].status == "fragile"


def test_a_program_with_pickled_weights_or_compiled_code_is_refused(program, tmp_path):
    pickled = rewritten(
        program,
        tmp_path / "a.pt2",
        lambda _, content: content.replace(b'"use_pickle": false', b'"use_pickle": true'),
    )
    compiled = rewritten(program, tmp_path / "b.pt2", lambda _, content: content)
    with zipfile.ZipFile(compiled, "a") as archive:
        archive.writestr("model/data/aotinductor/model/model.so", b"")
    for path in (pickled, compiled):
        with pytest.raises(InputError, match="pickled objects or compiled code"):
            audit(path, [LIGHT], data=DATA, allow_code=True)


def test_a_pickle_is_refused_with_lines_that_work(tmp_path, monkeypatch):
    (tmp_path / "model.pth").write_bytes(b"never read")
    with pytest.raises(InputError, match="is a pickle") as refusal:
        audit(tmp_path / "model.pth", [LIGHT], data=DATA, allow_code=True)
    monkeypatch.chdir(tmp_path)
    _, *lines = str(refusal.value).splitlines()
    exec("\n".join(lines), {"torch": torch, "model": Spotter(), "batch": X[:2].clone()})
    assert len(lines) == 2 and audit("model.pt2", [LIGHT], data=DATA, allow_code=True).audit.accuracy == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cut.onnx", "is damaged"),
        ("cut.pt2", "is damaged"),
        ("cut.csv", "The model comes before the experiment"),
        ("", "no model at"),
    ],
)
def test_a_file_that_is_no_model_is_named(tmp_path, command, name, message):
    path = tmp_path / (name or "gone.onnx")
    if name:
        path.write_bytes(b"PK\x03\x04 and no more")
    status, _, errors = command("audit", path, spots_file(tmp_path), "--allow-code")
    assert status == 2 and message in errors and str(path) in errors


def test_a_mended_onnx_file_runs_alone_and_is_sound(tmp_path, command):
    model, experiment = save_onnx(tmp_path / "half.onnx"), spots_file(tmp_path)
    assert "is an input" in command("audit", model, experiment, "--mend", model)[2]
    said = json.loads(command("audit", model, experiment, "--mend", tmp_path / "mended.onnx", "--json")[1])
    assert said["mending"]["before"]["changed"] > 0.5 and said["mending"]["after"]["accuracy"] == 1
    assert read_result(said["result"]).audit.mending.symmetries == ("upside down",)
    assert command("audit", tmp_path / "mended.onnx", experiment, "--fail-above", 0)[0] == 0


def test_an_audit_that_mends_is_saved_once(tmp_path, command):
    model, out = save_onnx(tmp_path / "half.onnx"), tmp_path / "audit.h5"
    status, _, said = command(
        "audit", model, spots_file(tmp_path), "--mend", tmp_path / "m.onnx", "--out", out
    )
    assert status == 0 and "another result" not in said
    assert read_result(out).audit.mending and not list(runs_folder().glob("*.h5"))


@pytest.mark.slow
def test_a_mended_program_runs_alone(program, tmp_path):
    mended = mend(program, [UPSIDE_DOWN, LIGHT], ["upside down", "light"], data=DATA, allow_code=True)
    mended.save(tmp_path / "mended.pt2")
    alone = torch.export.load(tmp_path / "mended.pt2").module()
    assert torch.allclose(alone(0.5 * X.flip(2)), mended(X), atol=1e-4) and alone(X[:1]).shape == (1, 3)


@pytest.mark.slow
@pytest.mark.parametrize("ending", [".onnx", ".pt2"])
def test_our_own_exports_are_audited_as_they_are(tmp_path, ending):
    rng = np.random.default_rng(0)
    table = {"a": rng.normal(size=150), "b": rng.normal(size=150), "c": rng.choice(["p", "q"], 150)}
    large = {name: 1e7 + table[name] for name in "ab"}
    for data, symmetry in (
        (DATA, UPSIDE_DOWN),
        ((large, table["a"] + table["b"] > 0), swap("a", "b", depends="no")),
        ((table, (table["a"] + table["b"] > 0) & (table["c"] == "q")), swap("a", "b", depends="no")),
    ):
        result = fit(*data, [symmetry], training={"pretrained": "none"})
        export(result, path := tmp_path / f"ours{ending}")
        audited = audit(path, result, data=data, allow_code=True).audit
        assert audited.accuracy > 0.9 and audited.symmetries[0].changed == 0


def test_a_hugging_face_folder_gives_its_classes_and_preprocessing_and_runs_none_of_its_code(tmp_path):
    from transformers import ResNetConfig, ResNetForImageClassification

    torch.manual_seed(0)
    config = ResNetConfig(
        embedding_size=4, hidden_sizes=[8], depths=[1], id2label=dict(enumerate(CLASSES[::-1]))
    )
    (network := ResNetForImageClassification(config).eval()).save_pretrained(folder := tmp_path / "net")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    stated = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(stated | {"auto_map": {"AutoConfig": "own.Config"}}))
    (folder / "preprocessor_config.json").write_text(
        json.dumps(
            {
                "image_processor_type": "ViTImageProcessor",
                "auto_map": {"AutoImageProcessor": "own.Processor"},
                "size": 12,
                "image_mean": [0.1] * 3,
                "image_std": [0.02] * 3,
            }
        )
    )
    mended = mend(folder, [UPSIDE_DOWN], ["upside down"], data=DATA, check=False, allow_code=True)
    expected = [network((each - 0.1) / 0.02).logits.flip(1).softmax(dim=1) for each in (X, X.flip(2))]
    usual = expected[0] if mended.mending.after.calls == 1 else sum(expected) / 2
    assert torch.allclose(mended(X), usual, atol=1e-4) and not (tmp_path / "ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are never loaded"):
        audit(folder, [LIGHT], data=DATA)


@pytest.mark.parametrize(
    "family", ["MobileViT", "DeiT", "Levit", "EfficientNet", "PoolFormer", "ConvNext", "ViT"]
)
@pytest.mark.parametrize("shape", [(3, 20, 30), (1, 24, 24)], ids=str)
def test_images_are_prepared_as_the_model_s_own_processor_does(family, shape):
    import transformers

    processor = getattr(transformers, f"{family}ImageProcessorPil")()
    schema = IMAGES.model_copy(update={"shape": shape, "channels": IMAGES.channels[: shape[0]]})

    def process(image):
        return processor(image, input_data_format="channels_first")["pixel_values"][0]

    declared, resizing = measured(process, schema, 3, family)
    model = ForeignModel(family, None, (3, None, None), declared=declared, resizing=resizing)
    image = np.random.default_rng(1).integers(40, 216, shape, np.uint8)
    ours = Preprocessing(model, schema, AuditSettings(**declared))(torch.as_tensor(image[None]) / 255)
    theirs = process(np.broadcast_to(image, (3, *shape[1:])).copy())
    levels = 255 * np.abs(ours[0].numpy() - theirs) * np.array(declared["std"])[:, None, None]
    assert levels.mean() < 1 and levels.max() < 4  # The processor rounds to bytes after each axis.


def test_a_processor_that_does_more_than_scale_and_crop_is_refused():
    with pytest.raises(InputError, match="does more than scale, crop and normalise"):
        measured(lambda image: np.sort(image), IMAGES, 3, "net")


@pytest.mark.parametrize(
    "layer", [torch.nn.Dropout(), torch.nn.BatchNorm2d(3)], ids=["dropout", "batch_norm"]
)
def test_a_program_in_training_mode_is_refused_by_name(tmp_path, layer):
    network = torch.nn.Sequential(layer, Spotter())
    torch.export.save(torch.export.export(network.train(), (X[:4].clone(),)), path := tmp_path / "model.pt2")
    with pytest.raises(InputError, match=r"exported in training mode \((dropout|batch_norm)\)"):
        audit(path, [LIGHT], data=DATA, allow_code=True)
    torch.export.save(torch.export.export(network.eval(), (X[:4].clone(),)), path)
    assert audit(path, [LIGHT], data=DATA, allow_code=True).audit.accuracy > 0.9


def test_a_program_that_was_exported_on_a_gpu_is_audited_without_one(program, tmp_path):
    cpu, card = b'{"type": "cpu", "index": null}', b'{"type": "cuda", "index": 1}'
    moved = rewritten(program, tmp_path / "card.pt2", lambda _, content: content.replace(cpu, card))
    assert card in moved.read_bytes()
    ours, theirs = (audit(each, [UPSIDE_DOWN], data=DATA, allow_code=True).audit for each in (program, moved))
    assert ours.symmetries == theirs.symmetries


def test_a_gated_repository_has_its_own_message(monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        raise GatedRepoError("403", response=Mock(headers={}))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(InputError, match=r"some/model is gated\. Accept its terms"):
        audit("some/model", [LIGHT], data=DATA)
