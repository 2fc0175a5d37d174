"""What every part uses."""

from typing import Any

from numpy.typing import NDArray

About = dict[str, Any]  # The model's entry asymmetry.json.
Examples = tuple[NDArray[Any], list[str]]  # The model's input, and for images the files' names.


class Refusal(Exception):
    """The data cannot be read here exactly as Asymmetry Lab reads it."""
