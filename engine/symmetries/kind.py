"""A kind of symmetry: the parameter model behind the experiment file, the editor's form and the manual."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from asymmetry.engine.core.errors import ConsentRequired, InputError, suggestion
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.core.settings import Settings
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.spec import DataKind
from asymmetry.engine.symmetries.symmetry import Symmetry

if TYPE_CHECKING:
    from torch import Tensor


Depends = Literal["auto", "yes", "no"]
LONGEST_NAME = 80
COMMON_KEYS = ("name", "kind", "depends")


def distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    for position, value in enumerate(values):
        if value in values[:position]:
            raise ValueError(f'"{value}" is listed twice. List it once.')
    return values


def picks(what: Literal["columns", "blocks", "channels", "values", "numbers", "formula", "file"]) -> Any:
    """Tells the editor which control a parameter needs."""
    return Field(json_schema_extra={"picks": what})


Columns = Annotated[tuple[str, ...], picks("columns"), Field(min_length=1), AfterValidator(distinct)]
Channels = Annotated[tuple[str, ...], picks("channels"), AfterValidator(distinct)]


def refuse_code(file: Path) -> str:
    raise ConsentRequired(
        f"Going on would run the Python code of {file}. If you trust it, pass --allow-code."
    )


@dataclass(frozen=True)
class Context:
    """What a kind needs to know to bind itself to data."""

    schema: Schema
    device: str = "cpu"
    source_of: Callable[[Path], str] = refuse_code
    """The text of a Python file that the user has agreed to run."""

    def tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def columns(self, names: Sequence[str]) -> list[int]:
        return _positions("column", names, [column.name for column in self.schema.columns])

    def numeric_columns(self, names: Sequence[str]) -> list[int]:
        positions = self.columns(names)
        for name, position in zip(names, positions, strict=True):
            if self.schema.columns[position].type != "number":
                raise InputError(f'Column "{name}" holds categories. Choose columns of numbers.')
        return positions

    def channels(self, names: Sequence[str]) -> list[int]:
        """All channels where none is named."""
        if not names:
            return list(range(self.schema.shape[0]))
        return _positions("channel", names, self.schema.channels)


def _positions(noun: str, wanted: Sequence[str], present: Sequence[str]) -> list[int]:
    loosely = {name.strip().casefold(): position for position, name in enumerate(present)}
    positions = []
    for name in wanted:
        position = present.index(name) if name in present else loosely.get(name.strip().casefold())
        if position is None:
            raise InputError(f'The model has no input {noun} "{name}". {suggestion(name, present)}')
        positions.append(position)
    return positions


class Kind(Settings):
    """One `[[symmetry]]` table. A subclass adds its parameters as fields, and is registered by name."""

    model_config = ConfigDict(defer_build=True)  # Building all kinds would delay every start.

    fits: ClassVar[tuple[DataKind, ...]]
    form: ClassVar[Literal["group", "transformations", "property", "groups"]] = "group"

    name: str = Field(default="", max_length=LONGEST_NAME)
    """What the results call it; the kind, where left out."""
    kind: str = ""
    depends: Depends = "auto"
    """Whether the label depends on it. auto: the search decides; yes, no: you know."""

    @model_validator(mode="before")
    @classmethod
    def _named_after_kind(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        name = values.get("name", "")
        if isinstance(name, str):
            name = name.strip() or cls.model_fields["kind"].default
        return {**values, "name": name}

    @abstractmethod
    def build(self, context: Context) -> Symmetry:
        """Raises InputError where the parameters do not suit the data."""

    @property
    def law(self) -> str:
        """What it claims, if it moves the label."""
        return self.label_effect and f"the label {self.label_effect} under {self.name}"

    @property
    def label_effect(self) -> str:
        """What it does to the label, such as "changes sign". Empty if the label stays."""
        return "changes sign" * (getattr(self, "label_sign", 1) == -1)


def free_name(wanted: str, taken: Collection[str] = ()) -> str:
    """For a symmetry: cut to length, and with a number if it is taken."""
    endings = ("", *(f" {number}" for number in range(2, len(taken) + 2)))
    names = (wanted.strip()[: LONGEST_NAME - len(each)].strip() + each for each in endings)
    return next(each for each in names if each not in taken)


def meaning_of(kind: Kind) -> dict[str, Any]:
    """Equal for two that are the same symmetry, whatever they are called and set to."""
    return kind.model_dump(exclude={"name", "depends"})


def bind(kinds: Sequence[Kind], context: Context) -> dict[str, Symmetry]:
    """Builds each symmetry for the data. An error names the symmetry."""
    symmetries = {}
    for kind in kinds:
        try:
            if context.schema.kind not in kind.fits:
                raise InputError(
                    f"{kind.kind} is for {' or '.join(kind.fits)}, but the data was read as "
                    f"{context.schema.kind}. Choose another kind, or set kind under [data]."
                )
            symmetries[kind.name] = kind.build(context)
        except InputError as error:
            raise type(error)(f'Symmetry "{kind.name}": {error}') from error
    return symmetries
