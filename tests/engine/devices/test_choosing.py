"""Which device is trusted, and what is said of the others. The card and its driver are stood in for."""

import json
import math
import platform
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from torch.utils._pytree import tree_map_only

from asymmetry.engine.api import load_model, read_result
from asymmetry.engine.cli import main
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.core.device import Device, alone_on, choose_device, survey
from asymmetry.engine.core.errors import Caution, InputError

RESULT = Path(__file__).parents[1] / "results" / "format4" / "images.h5"


@pytest.fixture
def computer(monkeypatch):
    def make(listing, build):
        def nvidia_smi(*_, **__):
            if listing is None:
                raise FileNotFoundError
            return SimpleNamespace(stdout=listing)

        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        monkeypatch.setattr(platform, "system", lambda: "Linux")
        monkeypatch.setattr(subprocess, "run", nvidia_smi)
        monkeypatch.setattr(torch.version, "cuda", build)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)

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


def failing(error, at=None):
    def tamper(name, outcome):
        if at in (None, name):
            raise error
        return outcome

    return tamper


def off_by(share, at):
    return lambda name, outcome: (
        tree_map_only(torch.Tensor, lambda x: x * (1 + share), outcome) if name == at else outcome
    )


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (
            failing(RuntimeError("CUDA error: no kernel image is available for execution on the device")),
            "has kernels for sm_75, sm_90, and the card is sm_61. Install a build for it",
        ),
        (failing(torch.OutOfMemoryError("CUDA out of memory.")), "It is full or busy"),
        (failing(RuntimeError("CUDA-capable device(s) is/are busy or unavailable")), "It is full or busy"),
        (failing(NotImplementedError("no index_copy\nMore"), "index_copy"), r"self-check \(no index_copy\)"),
        (off_by(1e-3, "mm"), "off the CPU's by 0.00"),
        (off_by(1e-3, "convolution_backward"), "off the CPU's by 0.00"),
        (off_by(math.nan, "native_batch_norm_backward"), "off the CPU's by"),
    ],
)
def test_a_card_that_fails_the_self_check_is_passed_over_until_it_passes(cuda, monkeypatch, tamper, reason):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: (6, 1))
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90"])
    sound, cuda.tamper = cuda.tamper, tamper
    with pytest.warns(Caution, match=f"The CPU is used in place of cuda. .*{reason}"):
        assert choose_device("auto") == "cpu"
    with pytest.raises(InputError, match=f"cuda cannot be used. .*{reason}.*Choose auto or cpu"):
        choose_device("cuda")
    assert re.search(reason, survey()[0].obstacle)
    cuda.tamper = sound
    assert choose_device("auto") == "cuda"


def test_a_sound_gpu_is_chosen_and_the_check_draws_on_no_one_s_random_numbers(gpu):
    state = torch.get_rng_state()
    with torch.inference_mode():
        assert choose_device("auto") == choose_device(gpu) == gpu
    assert torch.equal(state, torch.get_rng_state())


def test_a_usable_card_is_listed_with_its_memory_and_works_without_tf32(cuda, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    torch.backends.cudnn.allow_tf32 = True
    assert survey()[0] == Device("cuda", "Stand-in, 8 GB") and not torch.backends.cudnn.allow_tf32


@pytest.mark.parametrize(
    "said", ["CUDA out of memory.", "Invalid buffer size: 9 GB", "CUDA error: launch failure"]
)
def test_a_good_result_is_not_called_damaged_by_a_card_that_fills_up(cuda, said):
    result = read_result(RESULT)
    choose_device("cuda")
    cuda.tamper = failing(RuntimeError(said))
    with pytest.raises(InputError, match=r"cuda cannot take the model \((it is full|CUDA error: launch)"):
        load_model(result, device="cuda")
    with pytest.warns(Caution, match="The CPU is used in its place"):
        assert load_model(result, device="auto").device.type == "cpu"
    result.weights.popitem()
    with pytest.raises(InputError, match="is damaged"):
        load_model(result, device="cuda")


def test_the_doctor_reports_a_failed_check_and_keeps_the_user_s_name_out(cuda, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    sound, cuda.tamper = cuda.tamper, failing(RuntimeError("out of memory"))
    assert main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert "Stand-in, 8 GB. It is full or busy" in printed and re.search(r"auto +cpu", printed)
    assert re.search(r"~.home: writable", printed) and tmp_path.name not in printed
    cuda.tamper = sound
    assert main(["doctor", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["devices"]["auto"] == "cuda" and torch.__version__ in report["devices"]["torch"]
    assert not list(tmp_path.iterdir())


def test_a_second_thread_waits_for_mps_and_can_be_stopped_meanwhile(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    (cancel := CancelToken()).cancel()

    def use(choice):
        with alone_on(choice, cancel):
            return "used"

    with ThreadPoolExecutor(1) as other:
        with alone_on("auto"):
            assert isinstance(other.submit(use, "mps").exception(), Cancelled)
            assert other.submit(use, "cpu").result() == "used"
        assert other.submit(use, "mps").result() == "used"
