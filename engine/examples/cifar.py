"""Finds CIFAR-10 in ASYMMETRY_DATA, or downloads its binary archive once."""

import tarfile
from pathlib import Path

import numpy as np

from asymmetry.engine.core.download import DownloadFailed, download
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.dataset import Dataset, Examples
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.examples.copies import downloads_folder, has_checksum, local_copies
from asymmetry.engine.examples.order import Order

ADDRESS = "https://www.cs.toronto.edu/~kriz/"
ARCHIVE, MD5 = "cifar-10-binary.tar.gz", "c32a1d4ab5d03f1284b67883e8d87530"
SUBSET = "cifar10-subset.zip"
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
SHAPE = (3, 32, 32)


def read_cifar(order: Order) -> Dataset:
    """The whole set or, where only that is at hand, a zip of train and test class folders."""
    path = next(local_copies("cifar10", (ARCHIVE, SUBSET)), None)
    if path is None:
        return _unpacked(_downloaded(order), order)
    if path.name == SUBSET:
        dataset = load_dataset(
            DataSpec(path=path, kind="images"), progress=order.progress, cancel=order.cancel
        )
        if dataset.test is None or (dataset.schema.shape, dataset.schema.classes) != (SHAPE, CLASSES):
            raise InputError(f"{path} does not hold CIFAR-10's train and test folders. Remove it.")
        return dataset
    if not _is_genuine(path):
        raise InputError(f"{path} is damaged, or is not CIFAR-10's. Delete it, or put a good copy there.")
    return _unpacked(path, order)


def _downloaded(order: Order) -> Path:
    target = downloads_folder("cifar10") / ARCHIVE
    try:
        download(ADDRESS + ARCHIVE, target, MD5, order.progress, order.cancel)
    except DownloadFailed as error:
        raise InputError(
            f"CIFAR-10 is not on this computer, and could not be downloaded: {error} Get {ARCHIVE} from "
            f"{ADDRESS}cifar.html and put it in {target.parent}, or in the folder cifar10 within the one "
            "that ASYMMETRY_DATA names."
        ) from error
    return target


def _is_genuine(path: Path) -> bool:
    return has_checksum(path, MD5, lambda file: file.open("rb"))


def _unpacked(path: Path, order: Order) -> Dataset:
    """A record is one byte of label, and then the pixels, channel after channel."""
    batches = {}
    with tarfile.open(path) as archive:
        for member in archive:
            order.cancel.check()
            if member.name.endswith(".bin") and (content := archive.extractfile(member)):
                records = np.frombuffer(content.read(), np.uint8).reshape(-1, 1 + np.prod(SHAPE))
                batches[Path(member.name).stem] = records

    def part(prefix: str) -> Examples:
        records = np.concatenate([batches[name] for name in sorted(batches) if name.startswith(prefix)])
        return Examples(records[:, 1:].reshape(-1, *SHAPE), records[:, 0].astype(np.int64))

    schema = Schema(kind="images", shape=SHAPE, classes=CLASSES, channels=("red", "green", "blue"))
    return Dataset(schema, part("data_batch"), part("test_batch"))
