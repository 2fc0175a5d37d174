"""Telling whether data is still what it was."""

import hashlib

import numpy as np

from asymmetry.engine.data.dataset import Examples

_PIECE_BYTES = 1 << 22


def fingerprint(examples: Examples) -> str:
    """The SHA-256 of the values, whatever file they came from and however they lie in memory."""
    digest = hashlib.sha256()
    groups = None if examples.in_stretches else examples.groups
    for array in (examples.x, examples.y, groups, examples.environments):
        if array is None:
            digest.update(b"none")
            continue
        digest.update(f"{array.dtype.name}{array.shape}".encode())
        step = max(1, _PIECE_BYTES // max(1, array[:1].nbytes))
        for start in range(0, len(array), step):
            piece = array[start : start + step]
            if piece.dtype.kind == "f":  # NaN and zero each have several bit patterns.
                piece = np.where(np.isnan(piece), np.nan, piece + 0)
            digest.update(piece.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())
    return digest.hexdigest()
