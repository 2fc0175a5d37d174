"""Reads HDF5 that may be a stranger's: nothing from another file, and nothing larger than this one."""

from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
DEEPEST = 7


def arrays_in(file: h5py.File, file_size: int, only: str = "") -> Arrays:
    """Every dataset by its path. Results are not compressed, so together they cannot outgrow the file."""
    arrays: Arrays = {}
    groups, met, room = [("", file["/"])], set(), file_size
    for prefix, group in groups:  # It grows while it is read.
        for name in [only] if only and not prefix else group:
            if prefix.count("/") >= DEEPEST or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                raise ValueError(f"{name} is a link")
            if (item := group[name]).id in met:
                raise ValueError(f"{name} is a link")
            met.add(item.id)
            if isinstance(item, h5py.Group):
                groups.append((f"{prefix}{name}/", item))
                continue
            is_plain = isinstance(item, h5py.Dataset) and not (
                item.external or item.is_virtual or item.chunks
            )
            if not is_plain or (room := room - item.nbytes) < 0:
                raise ValueError(f"{name} is not stored plainly within the file")
            values = np.asarray(item.asstr()[()] if _is_text(item.dtype, name) else item[()])
            arrays[prefix + name] = values.astype(values.dtype.newbyteorder("="), copy=False)
    return arrays


def attribute(group: h5py.Group, name: str) -> str:
    stored = group.attrs.get_id(name)
    if stored.shape != ():
        raise ValueError(f"{name} is not one value")
    _is_text(stored.dtype, name)
    return str(group.attrs[name])


def _is_text(dtype: np.dtype[Any], name: str) -> bool:
    """Anything but text or numbers is refused unread, since a damaged type can crash HDF5."""
    is_text = h5py.check_string_dtype(dtype) is not None
    if not is_text and dtype.kind not in "biuf":
        raise ValueError(f"{name} holds neither numbers nor text")
    return is_text


def within(arrays: Arrays, group: str) -> Arrays:
    prefix = f"{group}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
