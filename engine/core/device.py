"""What there is to train on, and choosing among it."""

import os
import platform
import subprocess
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, get_args

import psutil

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.errors import Caution, InputError, suggestion
from asymmetry.engine.core.lazy import torch

DeviceChoice = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_CHOICES: tuple[str, ...] = get_args(DeviceChoice)
_passed: set[str] = set()
"""Only a pass is remembered, as a card that is busy now may be free later."""

_mps_in_use = threading.RLock()


@dataclass(frozen=True)
class Device:
    name: str
    description: str
    """The hardware, with its memory where that is known."""
    obstacle: str = ""
    """Why it cannot be used, and how to change that."""


def usable_devices() -> list[str]:
    """The fastest first."""
    return [*(name for name in _offered_gpus() if not _fault_of(name)), "cpu"]


def choose_device(choice: str) -> str:
    if choice not in DEVICE_CHOICES:
        raise InputError(f'There is no device "{choice}". {suggestion(choice, DEVICE_CHOICES)}')
    if choice == "cpu":
        return choice
    if choice == "auto":
        for name in _offered_gpus():
            if not (fault := _fault_of(name)):
                return name
            warnings.warn(f"The CPU is used in place of {name}. {fault}", Caution, stacklevel=1)
        return "cpu"
    if obstacle := (_cuda() if choice == "cuda" else _mps()).obstacle:
        raise InputError(
            f"The device {choice} cannot be used. {obstacle} Choose auto or cpu to go on without it."
        )
    return choice


@contextmanager
def alone_on(choice: str, cancel: CancelToken | None = None) -> Iterator[None]:
    """Waits for its turn where the device may be Apple's, which two threads cannot use at once."""
    if choice not in ("auto", "mps") or not torch.backends.mps.is_available():
        yield
        return
    while not _mps_in_use.acquire(timeout=0.1):
        if cancel:
            cancel.check()
    try:
        yield
    finally:
        _mps_in_use.release()


def survey() -> list[Device]:
    """The CPU, and the kind of GPU that this system could have, usable or not."""
    cpu = Device("cpu", _with_memory(f"{os.cpu_count() or 1} threads", computer_memory()))
    return [_mps() if platform.system() == "Darwin" else _cuda(), cpu]


def computer_memory() -> int:
    return psutil.virtual_memory().total


def _offered_gpus() -> list[str]:
    """PyTorch offers even a card that it has no kernels for."""
    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    return [name for name, is_there in found.items() if is_there]


def _fault_of(name: str) -> str:
    """Empty where the GPU passes the self-check."""
    from asymmetry.engine.core import self_check
    from asymmetry.engine.core.memory import is_out_of_memory

    if name == "cuda":  # TF32 rounds so coarsely that an exact invariance would be off by 1e-4.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    if name in _passed:
        return ""
    try:
        with alone_on(name):
            miss = self_check.disagreement(name)
    except Exception as error:  # Drivers and torch have many ways to fail.
        reason = str(error).partition("\n")[0][:200]
        if is_out_of_memory(error) or "busy" in reason:
            return "It is full or busy. Close the other programs that use it."
        if name == "cuda" and (mismatch := _missing_kernels(reason)):
            return mismatch
        return f"It failed a self-check ({reason}). Update PyTorch and the driver."
    if miss > self_check.TOLERANCE:
        return (
            f"In a self-check, its results were off the CPU's by {miss:.2g}. Update PyTorch and the driver."
        )
    _passed.add(name)
    return ""


def _missing_kernels(reason: str) -> str:
    if not any(sign in reason.lower() for sign in ("no kernel image", "arch_mismatch", "find an engine")):
        return ""
    major, minor = torch.cuda.get_device_capability()
    return (
        f"This build of PyTorch, for CUDA {torch.version.cuda}, has kernels for "
        f"{', '.join(torch.cuda.get_arch_list())}, and the card is sm_{major}{minor}. Install a build for it "
        "from pytorch.org, and start again."
    )


def _cuda() -> Device:
    if torch.cuda.is_available():
        try:
            card = torch.cuda.get_device_properties(torch.cuda.current_device())
            description = _with_memory(card.name, card.total_memory)
        except RuntimeError:  # The self-check says why.
            description = "NVIDIA card"
        return Device("cuda", description, _fault_of("cuda"))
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
        return Device("mps", _with_memory("Apple GPU", computer_memory()), _fault_of("mps"))
    return Device(
        "mps", "no Apple GPU", "MPS needs Apple silicon, macOS 14 or later, and a Python built for that."
    )


def _card_by_its_driver() -> str | None:
    """PyTorch cannot tell a missing card from one that it cannot use."""
    command = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader,nounits"]
    unseen = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        listing = subprocess.run(
            command, capture_output=True, text=True, timeout=10, check=True, creationflags=unseen
        ).stdout
    except (OSError, subprocess.SubprocessError, UnicodeDecodeError):
        return None
    name, _, mebibytes = (part.strip() for part in listing.partition("\n")[0].rpartition(","))
    return _with_memory(name, int(mebibytes) * 2**20 if mebibytes.isdigit() else None) or None


def _with_memory(hardware: str, memory: int | None) -> str:
    return f"{hardware}, {memory / 2**30:.0f} GB" if memory else hardware


def batch_factor(device: "torch.device") -> int:
    """How many times a CPU's batch it takes to keep this device busy."""
    return {"cuda": 32, "mps": 4}.get(device.type, 1)
