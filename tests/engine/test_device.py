"""What is said of a card. The driver's tool and torch's view of it are stood in for."""

import platform
import subprocess
from types import SimpleNamespace

import pytest
import torch

from asymmetry.engine.core.device import choose_device, survey
from asymmetry.engine.core.errors import InputError


@pytest.fixture
def computer(monkeypatch):
    def make(listing, build, usable=False):
        def nvidia_smi(*_, **__):
            if listing is None:
                raise FileNotFoundError
            return SimpleNamespace(stdout=listing)

        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(platform, "system", lambda: "Linux")
        monkeypatch.setattr(subprocess, "run", nvidia_smi)
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: usable)

    return make


@pytest.mark.parametrize(
    ("listing", "build", "description", "fix"),
    [
        (None, "13.0", "no card", "install its driver"),
        ("", None, "no card", "install its driver"),
        ("Card A, 8192\nCard B, 4096\n", None, "Card A, 8 GB", "has no CUDA. Install one that does"),
        ("Card A, [N/A]\n", "13.0", "Card A", "a driver for CUDA 13.0"),
    ],
)
def test_a_card_that_cannot_be_used_says_why(computer, listing, build, description, fix):
    computer(listing, build)
    card, cpu = survey()
    assert (card.description, cpu.obstacle) == (description, "") and fix in card.obstacle
    with pytest.raises(InputError, match=fix):
        choose_device("cuda")


def test_a_usable_card_is_listed_with_its_memory(computer, monkeypatch):
    computer(None, "13.0", usable=True)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda _: SimpleNamespace(name="Card", total_memory=24 * 2**30)
    )
    assert (survey()[0].description, survey()[0].obstacle, choose_device("auto")) == (
        "Card, 24 GB",
        "",
        "cuda",
    )
