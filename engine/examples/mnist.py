"""Finds MNIST in ASYMMETRY_DATA, or downloads it once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.download import DownloadFailed, download
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.idx import read_idx, unpacked
from asymmetry.engine.examples.copies import downloads_folder, has_checksum, local_copies

ADDRESS = "https://ossci-datasets.s3.amazonaws.com/mnist/"
# Of the uncompressed files, because copies differ in their gzip bytes.
MD5 = {
    "train-images-idx3-ubyte": "6bbc9ace898e44ae57da46a324031adb",
    "train-labels-idx1-ubyte": "a25bea736e30d166cdddb491f175f624",
    "t10k-images-idx3-ubyte": "2646ac647ad5339dbf082846283269ea",
    "t10k-labels-idx1-ubyte": "27ae3e4e09519cfbb04c329615203637",
}
DOWNLOAD_MD5 = {
    "train-images-idx3-ubyte": "f68b3c2dcbeaaa9fbdd348bbdeb94873",
    "train-labels-idx1-ubyte": "d53e105ee54ea40749a09fcbcd1e9432",
    "t10k-images-idx3-ubyte": "9fb629c4189551a2d022fa330f9573f3",
    "t10k-labels-idx1-ubyte": "ec29112dd5afa0611ce80d1b7f02629c",
}


def read_mnist(
    part: str, progress: Callable[[float, str], None], cancel: CancelToken
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The images and the labels of the part "train" or "t10k"."""
    images, labels = (
        read_idx(_located(f"{part}-{name}-ubyte", progress, cancel), lambda _: cancel.check())
        for name in ("images-idx3", "labels-idx1")
    )
    return images, labels


def _located(name: str, progress: Callable[[float, str], None], cancel: CancelToken) -> Path:
    for path in local_copies("mnist", (f"{name}.gz", name)):
        if not _is_genuine(path, name):
            raise InputError(f"{path} is damaged, or is not MNIST's. Delete it, or put a good copy there.")
        return path
    downloads = downloads_folder("mnist")
    target = downloads / f"{name}.gz"
    try:
        download(ADDRESS + target.name, target, DOWNLOAD_MD5[name], progress, cancel)
    except DownloadFailed as error:
        raise InputError(
            f"MNIST is not on this computer, and could not be downloaded: {error} Get the four files "
            f"{', '.join(f'{each}.gz' for each in MD5)} from {ADDRESS} and put them in {downloads}, or in "
            "the folder mnist within the one that ASYMMETRY_DATA names."
        ) from error
    return target


def _is_genuine(path: Path, name: str) -> bool:
    return has_checksum(path, MD5[name], unpacked)
