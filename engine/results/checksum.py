"""Tells a result file that is as it was written from one that has been damaged since."""

import json
from hashlib import sha256

import h5py
import numpy as np

from asymmetry.engine.results.plain_hdf5 import Arrays, attribute

CHECKSUM = "checksum"


def checksum_of(runs: list[h5py.Group], arrays: Arrays) -> str:
    """Of the contents and not the bytes, so that a file may be repacked."""
    digest = sha256()
    for run in runs:
        versions = {name: attribute(run["versions"], name) for name in sorted(run["versions"].attrs)}
        digest.update(json.dumps([attribute(run, "created"), attribute(run, "rule"), versions]).encode())
    for name, array in sorted(arrays.items()):
        if array.dtype.kind in "OU":
            digest.update(json.dumps([name, array.tolist()]).encode())
        else:
            digest.update(json.dumps([name, array.dtype.name, array.shape]).encode())
            digest.update(np.ascontiguousarray(array, array.dtype.newbyteorder("<")).ravel().data)
    return digest.hexdigest()
