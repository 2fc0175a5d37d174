"""Choosing where to train."""

from typing import Literal, get_args

from asymmetry.engine.errors import InputError, suggestion
from asymmetry.engine.lazy import torch

DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_CHOICES: tuple[str, ...] = get_args(DeviceChoice)


def usable_devices() -> list[str]:
    """The fastest first."""
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    return [name for name, usable in found.items() if usable]


def choose_device(choice: str) -> str:
    if choice not in DEVICE_CHOICES:
        raise InputError(f'There is no device "{choice}". {suggestion(choice, DEVICE_CHOICES)}')
    usable = usable_devices()
    if choice == "auto":
        return usable[0]
    if choice in usable:
        return choice
    if choice == "mps":
        reason = "MPS needs a Mac with Apple silicon."
    elif torch.version.cuda is None:
        reason = "This build of PyTorch has no CUDA; pytorch.org has one that does."
    else:
        reason = "No NVIDIA card with a working driver was found."
    raise InputError(f"The device {choice} cannot be used. {reason} Choose auto or cpu to go on without it.")
