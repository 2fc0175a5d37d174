"""A property of an example, given by a formula."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import field_validator

from asymmetry.engine.core.errors import InputError, suggestion
from asymmetry.engine.core.lazy import torch
from asymmetry.engine.data.spec import ALL_KINDS
from asymmetry.engine.symmetries.formula import CONSTANTS, Expression
from asymmetry.engine.symmetries.kind import Context, Kind, picks
from asymmetry.engine.symmetries.symmetry import Property

if TYPE_CHECKING:
    from torch import Tensor


class Formula(Kind):
    """A number computed from each example. A model that ignores one property sees only the other
    properties, so name a property for everything that the label might need."""

    fits = ALL_KINDS
    form = "property"
    kind: Literal["property"] = "property"
    formula: Annotated[str, picks("formula")]
    """Arithmetic on columns or channels, such as weight * distance or max(c0) - c0[0]."""

    @field_validator("formula")
    @classmethod
    def _parses(cls, text: str) -> str:
        Expression(text)
        return text

    def build(self, context: Context) -> Property:
        expression, schema = Expression(self.formula), context.schema
        present = [column.name for column in schema.columns] or schema.channels
        locate = context.columns if schema.modality.has_columns else context.channels
        built_in = CONSTANTS if schema.modality.has_columns else {**CONSTANTS, "x": None}
        positions = {
            name: locate([name])[0]
            for name in sorted(expression.names)
            if name in present or name not in built_in
        }
        for category in expression.categories - set(schema.vocabulary):
            raise InputError(f'There is no category "{category}". {suggestion(category, schema.vocabulary)}')
        codes = {category: float(schema.vocabulary.index(category)) for category in expression.categories}
        constants = {name: context.tensor([[value]]) for name, value in CONSTANTS.items()}

        def measure(x: Tensor) -> Tensor:
            named = {name: x[:, position].reshape(x.shape[0], -1) for name, position in positions.items()}
            return expression.evaluate({**constants, "x": x.flatten(1), **named}, codes, x.device)

        try:
            shape = measure(torch.ones(2, *schema.shape, device=context.device)).shape
        except ValueError as error:
            raise InputError(str(error)) from None
        except (RuntimeError, IndexError):
            raise InputError(
                "The formula mixes values of different lengths. diff() shortens by one."
            ) from None
        if shape[0] != 2:
            raise InputError("The formula is the same for every example. Use a column or a channel in it.")
        if shape[1] != 1:
            raise InputError(
                f"The formula gives {shape[1]} numbers an example. Make them one with mean(), max() or [0]."
            )
        return Property(measure)
