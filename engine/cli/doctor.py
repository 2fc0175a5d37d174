"""`asymmetry doctor`"""

import json
import os
import platform
import re
import shutil
from argparse import Namespace
from importlib import metadata
from pathlib import Path

from asymmetry.engine.core.device import survey
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.files import home, require_writable
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone

PACKAGE, ABSENT = "asymmetry-lab", "not installed"
VARIABLES = (
    "ASYMMETRY_HOME",
    "ASYMMETRY_DATA",
    "CUDA_VISIBLE_DEVICES",
    "HF_HUB_OFFLINE",
    "OMP_NUM_THREADS",
    "PYTORCH_ENABLE_MPS_FALLBACK",
    "QT_QPA_PLATFORM",
)
Facts = dict[str, str]


def main(options: Namespace) -> int:
    parts = {
        "system": _system(),
        "devices": _devices(),
        "files": _files(),
        "variables": {name: os.environ[name] for name in VARIABLES if name in os.environ},
        "packages": _packages(),
    }
    parts = {title: {name: _unnamed(text) for name, text in facts.items()} for title, facts in parts.items()}
    if options.json:
        print(json.dumps(parts))
        return 0
    width = max(len(name) for facts in parts.values() for name in facts)
    for title, facts in parts.items():
        if facts:
            print(
                title.capitalize(), *(f"  {name:{width}}  {text}" for name, text in facts.items()), sep="\n"
            )
    return 0


def _unnamed(text: str) -> str:
    """The report is meant to be pasted in public."""
    own = os.path.expanduser("~")  # noqa: PTH111 (it never raises)
    return re.sub(rf"{re.escape(own)}\b", "~", text) if Path(own).name else text


def _system() -> Facts:
    return {
        PACKAGE: _version(PACKAGE),
        "python": f"{platform.python_version()} ({platform.python_implementation()})",
        "platform": platform.platform(),
    }


def _devices() -> Facts:
    try:
        build = f"CUDA {torch.version.cuda}" if torch.version.cuda else "no CUDA"
    except (ImportError, OSError) as error:
        return {"torch": f"It cannot be loaded ({error})."}
    devices = survey()
    facts = {"torch": f"{torch.__version__}, {build}, using {torch.get_num_threads()} of the threads"}
    for device in devices:
        state = device.obstacle or ("" if device.name == "cpu" else "It passes the self-check.")
        facts[device.name] = f"{device.description}. {state}".strip()
    return facts | {"auto": next(each.name for each in devices if not each.obstacle)}


def _files() -> Facts:
    try:
        nearest = next(each for each in (home(), *home().parents) if each.exists())
        require_writable(nearest / "probe")
        state = f"writable, {shutil.disk_usage(nearest).free / 2**30:.1f} GB free"
    except (InputError, OSError) as error:
        state = f"not writable. {error}"
    weights = Backbone.named(DEFAULT_BACKBONE).local_file()
    return {"folder": f"{home()}: {state}", DEFAULT_BACKBONE: "here" if weights else "not downloaded"}


def _packages() -> Facts:
    try:
        wanted = [each for each in metadata.requires(PACKAGE) or () if "dev" not in each.partition(";")[2]]
    except metadata.PackageNotFoundError:
        return {}
    names = {re.split(r"[^\w.-]", each)[0] for each in wanted}
    return {name: _version(name) for name in sorted(names, key=str.lower)}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return ABSENT
