"""The errors of loading, which carry what was understood before it failed."""

from collections.abc import Mapping, Sequence
from typing import Any

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.core.phrases import count, some
from asymmetry.engine.data.outline import Outline
from asymmetry.engine.data.reading import Reading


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


def report_damaged(damaged: Mapping[int, str], names: Sequence[str], noun: str, reading: Reading) -> None:
    """`damaged` says why, by each file's place among the `names`."""
    if not damaged:
        return
    listing = some((f"{names[at]} ({why})" for at, why in sorted(damaged.items())), 10)
    files = count(len(damaged), noun)
    reading.outline.files |= dict.fromkeys((names[at] for at in damaged), "unreadable")
    # A prediction for every input, in order, cannot skip any.
    can_skip = reading.purpose != "predict" and len(damaged) < len(names)
    if not (can_skip and reading.spec.skip_damaged):
        raise DamagedImages(
            f"{reading.name}: {files} cannot be read: {listing}. Replace or remove "
            f"{'them' if len(damaged) > 1 else 'it'}{', or set skip_damaged = true' * can_skip}.",
            [names[at] for at in sorted(damaged)],
        )
    reading.warn(f"Skipped {files} that cannot be read: {listing}.")
