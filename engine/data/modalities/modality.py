"""All that the engine and the window need to know of one kind of data. It imports nothing heavy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

Shape = tuple[int, ...]
FILES = "asymmetry.engine.data.files.read"
"""The reader of whatever has a file for each example."""


@dataclass(frozen=True)
class Format:
    name: str
    reader: str
    """The module that has `read(path, reading) -> Batch` or, for a table, `opened(path, reading)`."""
    suffixes: tuple[str, ...]
    """How the file's name ends, in lower case."""


@dataclass(frozen=True, kw_only=True)
class Modality:
    name: str
    """As `kind` under [data], in a kind's `fits` and in result files."""
    noun: str
    """As in "this holds a table"."""
    dimensions: int
    """Of one example."""
    one: Callable[[Shape], str]
    """Describes an example of this shape."""
    many: Callable[[int, Shape], str]
    """Describes so many of them, in brief."""
    drawn_as: Literal["rows", "curves", "pictures"]
    network: str
    """The name of its network in the registry."""
    learners: Mapping[str, tuple[str, ...]]
    """By learner other than the network, the members that it blends. auto starts from the first."""
    backbone: str = ""
    """The pretrained network that a run tries unasked."""
    formats: tuple[Format, ...] = ()
    """The forms of file that hold nothing else."""
    preparation: str = ""
    """The module that makes examples of the numbers in a file of any kind, with `from_array(x, reading)`
    and `from_rows(x, channels, reading)`. Columns need none."""
    has_columns: bool = False
    """Its values are named, and may be missing or be categories. Otherwise they lie in channels."""
    has_pixels: bool = False
    """Its values run from 0 to 1, over a plane."""
    is_audible: bool = False
    """Its values are samples at the schema's rate, which are shown as a spectrogram and can be played."""
    varies_in_length: bool = False
    """New examples may be longer or shorter than those of training."""
    probe_examples: int = 8
    """How many made-up examples it takes to tell two transformations apart."""
    random_label_draws: int = 1
    """The sets of random labels that the published score can afford."""
    batch_factor: int = 2
    """How many times as large a batch is where there are environments."""
