import hashlib
import io
import tarfile

import numpy as np
import pytest

from asymmetry.engine.api import Context, InputError, Run, load_experiment
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.examples import cifar
from asymmetry.engine.examples.catalogue import example_names
from asymmetry.engine.examples.games import poker_hands
from asymmetry.engine.examples.mnist import read_mnist
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.symmetries.kind import bind


def example(name, **data):
    experiment = load_experiment(f"example:{name}")
    return experiment.model_copy(update={"data": experiment.data.model_copy(update=data)})


@pytest.mark.parametrize("name", example_names())
def test_each_example_says_in_two_sentences_what_to_look_for(name):
    description = example(name).description
    assert description.count(". ") + description.count("? ") == 1 and description.endswith(".")


@pytest.mark.parametrize(
    "name",
    [
        "balance-scale",
        "tic-tac-toe",
        "poker",
        "pulses",
        "rod",
        "signs",
        "rod-augmented",
        "cows-and-camels",
        "clinics",
        "cause-and-effect",
    ],
)
def test_it_needs_no_download_and_its_symmetries_fit(name):
    experiment = example(name, examples=50)
    dataset = dataset_of(experiment)
    assert dataset.train.x.shape == (50, *dataset.schema.shape)
    assert tuple(bind(experiment.symmetry, Context(dataset.schema))) == experiment.names


@pytest.mark.parametrize(("name", "sizes"), [("balance-scale", [288, 49, 288]), ("tic-tac-toe", [332, 626])])
def test_the_rules_give_the_classic_tables(name, sizes):
    train = dataset_of(example(name)).train
    assert np.bincount(train.y).tolist() == sizes and len(np.unique(train.x, axis=0)) == sum(sizes)


def test_the_rules_of_poker_agree_with_the_uci_hands(shared_data):
    hands = load_dataset(DataSpec(path=shared_data / "tabular" / "poker_hand.csv", label="hand")).train
    assert np.array_equal(poker_hands(hands.x[:, ::2], hands.x[:, 1::2]), hands.y)


def test_pulses_show_only_the_true_factors_in_training():
    dataset = dataset_of(example("pulses"))
    assert len(dataset.schema.classes) == 4
    assert dataset.train.x.mean() > 0 and dataset.test.x.mean() < -4 * dataset.train.x.mean()


@pytest.mark.parametrize(("name", "survives"), [("rod", True), ("rod-augmented", False)])
@pytest.mark.slow
def test_the_rod_defeats_plain_augmentation_alone(name, survives):
    experiment = example(name, examples=200)
    known = [
        each.model_copy(update={"depends": "yes" if each.name == "rotation" else "no"})
        for each in experiment.symmetry
    ]
    search, training = (
        experiment.search.model_copy(update={"steps": 1}),
        experiment.training.model_copy(update={"steps": 30, "width": 4}),
    )
    finished = (
        Run(experiment.model_copy(update={"symmetry": tuple(known), "search": search, "training": training}))
        .finish()
        .finished
    )
    assert finished.accuracy.validation > 0.95
    assert (finished.accuracy.test > 0.9) == survives
    assert finished.not_lumpable == (() if survives else (("slide", "rotation"),))


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """A made-up CIFAR-10, in which every photograph is dull red."""
    records = np.full((100, 3073), 90, np.uint8)
    records[:, 0], records[:, 1:1025] = np.arange(100) % 10, 150
    with tarfile.open(path := tmp_path / cifar.ARCHIVE, "w:gz") as file:
        for name in ("data_batch_1", "data_batch_2", "test_batch"):
            member = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            member.size = records.size
            file.addfile(member, io.BytesIO(records.tobytes()))
    monkeypatch.setattr(cifar, "MD5", hashlib.md5(path.read_bytes()).hexdigest())
    monkeypatch.setenv("ASYMMETRY_DATA", str(tmp_path))
    return path


def test_photographs_are_turned_in_the_test_and_labelled_by_their_hue(archive):
    plain, by_hue = dataset_of(example("cifar10-none")), dataset_of(example("cifar10-hue"))
    assert (len(plain.train), len(plain.test), len(by_hue.schema.classes)) == (200, 100, 20)
    assert len(np.unique(plain.train.x, axis=0)) == 1 and (plain.test.x[:, 0, 0, 0] == 0).mean() > 0.8
    redness = by_hue.train.x[:, 0, 0, 0].astype(int) - 110
    assert (redness[by_hue.train.y % 2 == 0] >= 0).all() and (redness[by_hue.train.y % 2 == 1] <= 0).all()


def test_a_damaged_archive_is_named(archive):
    archive.write_bytes(b"cut")
    with pytest.raises(InputError, match=r"cifar-10-binary\.tar\.gz is damaged"):
        dataset_of(example("cifar10-none"))


def test_without_a_copy_or_a_network_it_says_where_to_put_the_archive(monkeypatch):
    def fail(*_):
        raise cifar.DownloadFailed("no answer.")

    monkeypatch.setattr(cifar, "download", fail)
    with pytest.raises(InputError, match=r"could not be downloaded.*ASYMMETRY_DATA"):
        dataset_of(example("cifar10-none"))


@pytest.mark.slow
def test_the_subset_serves_where_it_is_at_hand(shared_data, monkeypatch):
    monkeypatch.setenv("ASYMMETRY_DATA", str(shared_data))
    assert len(dataset_of(example("cifar10-none", examples=20)).test) == 2000


def test_the_ground_goes_with_the_animal_in_training_and_against_it_in_the_test():
    data = dataset_of(example("cows-and-camels", examples=800))

    def at_home(examples):
        return (examples.x[:, 0, 0, 0] > examples.x[:, 1, 0, 0]) == examples.y

    shares = [at_home(data.train)[data.train.environments == place].mean() for place in (0, 1)]
    assert [*shares, at_home(data.test).mean()] == pytest.approx([0.97, 0.75, 0.1], abs=0.05)


@pytest.mark.parametrize("name", ["colored-mnist", "colored-mnist10"])
@pytest.mark.slow
def test_colored_mnist_follows_the_published_protocol(name, shared_data, monkeypatch):
    monkeypatch.setenv("ASYMMETRY_DATA", str(shared_data))
    data, numerals = dataset_of(example(name)), read_mnist("train", lambda *_: None, CancelToken())[1]
    classes = len(data.schema.classes)
    assert (len(data.train), len(data.test), data.schema.shape[1:]) == (50_000, 10_000, (14, 14))
    assert (data.test.y == numerals[50_000:].astype(int) * classes // 10).mean() == pytest.approx(
        0.75, abs=0.015
    )

    def colours(examples):
        ink = examples.x.sum(axis=(2, 3), dtype=float)
        return ink / ink.sum(axis=1, keepdims=True)

    usual = np.array(
        [np.median(colours(data.train)[data.train.y == label], axis=0) for label in range(classes)]
    )
    agree = [np.abs(colours(part) - usual[part.y]).max(axis=1) < 0.03 for part in (data.train, data.test)]
    shares = [agree[0][data.train.environments == place].mean() for place in (0, 1)]
    assert [*shares, agree[1].mean()] == pytest.approx([0.8, 0.9, 0.1], abs=0.01)
