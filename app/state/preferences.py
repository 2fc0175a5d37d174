"""What is remembered between starts: the recent files, the theme, and answers that are asked for once."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from asymmetry.engine.frontend.system import InputError, home, write_whole

MOST_RECENT = 8
Scheme = Literal["system", "light", "dark"]


class Preferences(BaseModel):
    recent: list[Path] = []
    scheme: Scheme = "system"
    scheduler: str = ""
    exports_examples: bool = True
    exports_names: bool = False
    downloads: dict[str, bool] = {}
    """By name, whether pretrained weights may be downloaded."""


def preferences() -> Preferences:
    with suppress(OSError, ValueError):
        return Preferences.model_validate_json(_file().read_bytes())
    return Preferences()


def prefer(**changes: Any) -> None:
    """The file is read afresh, since another window may have changed it. None of it is worth an error."""
    with suppress(OSError, InputError, ValueError):
        home().mkdir(parents=True, exist_ok=True)
        write_whole(_file(), preferences().model_copy(update=changes).model_dump_json(indent=1))


def remember(path: Path) -> None:
    prefer(recent=[path, *(each for each in preferences().recent if each != path)][:MOST_RECENT])


def _file() -> Path:
    return home() / "preferences.json"
