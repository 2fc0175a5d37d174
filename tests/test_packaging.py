import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_takes_every_package():
    """An editable install finds a folder that the list has missed; a wheel does not."""
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {file.parent for top in ("app", "engine") for file in (ROOT / top).rglob("*.py")}
    assert {".".join(("asymmetry", *folder.relative_to(ROOT).parts)) for folder in folders} <= set(listed)
