"""What there is to train on, and choosing among it."""

import os
import platform
import subprocess
from dataclasses import dataclass
from typing import Literal, get_args

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.core.lazy import torch

DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_CHOICES: tuple[str, ...] = get_args(DeviceChoice)


@dataclass(frozen=True)
class Device:
    name: str
    description: str
    """The hardware, with its memory where that is known."""
    obstacle: str = ""
    """Why it cannot be used, and how to change that."""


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
    reason = _cuda().obstacle if choice == "cuda" else _mps().obstacle
    raise InputError(f"The device {choice} cannot be used. {reason} Choose auto or cpu to go on without it.")


def survey() -> list[Device]:
    """The CPU, and the kind of GPU that this system could have, usable or not."""
    cpu = Device("cpu", _with_memory(f"{os.cpu_count() or 1} threads", computer_memory()))
    return [_mps() if platform.system() == "Darwin" else _cuda(), cpu]


def _cuda() -> Device:
    if torch.cuda.is_available():
        card = torch.cuda.get_device_properties(torch.cuda.current_device())
        return Device("cuda", _with_memory(card.name, card.total_memory))
    if (found := _card_by_its_driver()) is None:
        return Device(
            "cuda",
            "no card",
            "No NVIDIA card with a working driver was found. If you have one, install its driver.",
        )
    if torch.version.cuda is None:
        obstacle = (
            "This build of PyTorch has no CUDA. Install one that does, from pytorch.org, and start again."
        )
    elif "CUDA_VISIBLE_DEVICES" in os.environ:
        obstacle = "CUDA_VISIBLE_DEVICES may be hiding the card. Unset it, and start again."
    else:
        obstacle = (
            f"This PyTorch needs a driver for CUDA {torch.version.cuda}. Update the driver, and start again."
        )
    return Device("cuda", found, obstacle)


def _mps() -> Device:
    if torch.backends.mps.is_available():
        return Device("mps", _with_memory("Apple GPU", computer_memory()))
    return Device("mps", "no Apple GPU", "MPS needs a Mac with Apple silicon, and a Python built for that.")


def _card_by_its_driver() -> str | None:
    """PyTorch cannot tell a missing card from one that it cannot use."""
    command = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout
    except (OSError, subprocess.SubprocessError, UnicodeDecodeError):
        return None
    name, _, mebibytes = (part.strip() for part in listing.partition("\n")[0].rpartition(","))
    return _with_memory(name, int(mebibytes) * 2**20 if mebibytes.isdigit() else None) or None


def _with_memory(hardware: str, memory: int | None) -> str:
    return f"{hardware}, {memory / 2**30:.0f} GB" if memory else hardware


def computer_memory() -> int | None:
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):  # Windows has no sysconf.
        return None
