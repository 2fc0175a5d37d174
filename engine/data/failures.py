"""The errors of loading, which carry what was understood before it failed."""

from collections.abc import Sequence
from typing import Any

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.outline import Outline


class LoadError(InputError):
    """`guesses`, `outline` and `notes` are those of a Dataset, as far as reading got."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.guesses: dict[str, Any] = {}
        self.outline = Outline()
        self.notes: tuple[str, ...] = ()


class DamagedImages(LoadError):
    """Some images cannot be read. `skip_damaged` leaves them out."""

    def __init__(self, message: str, files: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.files = tuple(files)
