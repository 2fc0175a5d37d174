"""A recipe as a Python file for a library of augmentations.

The user's names appear in it only as string literals, so none can turn into code.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from asymmetry.engine.audit.amounts import Range
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report.recipe.advice import Augmentation, Recipe


@dataclass(frozen=True)
class Request:
    """One of our kinds, as a library is asked for it."""

    settings: Mapping[str, Any]
    low: float
    high: float
    shape: tuple[int, ...]
    chance: float = 0.5
    """For a mirror and its like, of being applied."""

    @property
    def angles(self) -> list[float] | None:
        """Of a rotation in steps, those within the range. Half a turn is the same either way."""
        steps = self.settings["steps"]
        if self.settings["degrees"] is not None or steps == "any":
            return None
        every = (round(180 - (180 - 360 * step / steps) % 360, 4) for step in range(steps))
        return [each for each in every if self.low <= each <= self.high]

    @property
    def slides(self) -> tuple[Range, Range]:
        """Across and down, as shares of the side."""
        axis, limits = self.settings["axis"], (self.low, self.high)
        return limits if axis != "vertical" else (0, 0), limits if axis != "horizontal" else (0, 0)

    @property
    def zooms(self) -> Range:
        """Our factor is that of the field of view, and theirs is that of the picture."""
        return round(1 / self.high, 4), round(1 / self.low, 4)

    @property
    def is_every_order(self) -> bool:
        """Of all the channels, and at random: a swap has to be one certain move."""
        return (
            self.chance < 1
            and not self.settings["cyclic"]
            and len(self.settings["channels"]) in (0, self.shape[0])
        )

    @property
    def kernel(self) -> int:
        """Wide enough for the strongest blur, but no wider than the image can be padded."""
        return 2 * min(int(3 * self.high) + 1, min(self.shape[1:]) - 1) + 1


@dataclass(frozen=True)
class Library:
    name: str
    modules: tuple[str, ...]
    """Those that the code imports."""
    imports: str
    image: str
    """What its transforms take."""
    compose: str
    """Of a list of transforms, at {}."""
    sometimes: str
    """Applies the transform at {0} with the chance at {1}."""
    identity: str
    call: str
    """Applies the transform at {} to `image`."""
    kinds: Mapping[str, Callable[[Request], str | None]]
    """By our kind, the expression of the transform. None where the library has none that means the same."""


TEMPLATE = '''"""Augmentations for {library.name}, from the verdicts of Asymmetry Lab.

They take {library.image}, before any normalisation.

`transform` is safe for every class, and needs no label. `augment(image, label)` adds what is safe only for
some classes, or only with a change of label, and what is UNVERIFIED. It returns both, and a label is a name
or a position in CLASSES.
"""

import random

{library.imports}

CLASSES = {classes!a}
# Advised too, but {library.name} has nothing that means the same.
LEFT_OUT = {left_out!a}

transform = {common}

# In place of `transform`, for the classes that can take more.
BY_CLASS = {{{by_class}}}

# The data never shows these changes, so nothing vouches for them. Remove any that would alter a label.
UNVERIFIED = {unverified}

# Each is applied to half of the examples of the classes that it lists, and gives them that label.
SWAPS = [{swaps}]


def augment(image, label):
    name = label if isinstance(label, str) else CLASSES[int(label)]
    if name not in CLASSES:
        raise ValueError(f"{{name!r}} is none of the classes {{CLASSES}}")
    image = {call_own}
    image = {call_unverified}
    for swap, labels in SWAPS:
        if name in labels and random.random() < 0.5:
            image, name = {call_swap}, labels[name]
    return image, name if isinstance(label, str) else CLASSES.index(name)
'''


def recipe_code(recipe: Recipe, library: Library) -> str:
    if recipe.data != "images":
        raise InputError(
            f"{library.name} is for images, but the data was read as {recipe.data}. Export the recipe as "
            ".json, or use Augmenter from Python."
        )

    def expression(each: Augmentation, limits: Range | None, chance: float = 0.5) -> str | None:
        make = library.kinds.get(each.kind)
        low, high = limits or (0, 0)
        return make(Request(each.settings, low, high, recipe.shape, chance)) if make else None

    def step(each: Augmentation, limits: Range | None) -> str | None:
        always = expression(each, limits)
        return library.sometimes.format(always, each.chance) if always and each.chance < 1 else always

    def swap(each: Augmentation) -> str | None:
        # The only rotation that swaps classes is the half turn.
        return expression(each, (180, 180) if each.amount else None, chance=1)

    def composed(steps: Iterable[str | None], indent: int) -> str:
        return library.compose.format(f"[{_lines(filter(None, steps), indent) or library.identity}]")

    steady = [each for each in recipe.usable if not each.swaps and each.advice != "try"]
    unverified = [
        step(each, each.classes[recipe.classes[0]]) for each in recipe.usable if each.advice == "try"
    ]
    for_all = [
        step(each, each.range)
        for each in steady
        if not each.avoid and (not each.range or each.range[0] < each.range[1])
    ]
    own = {
        name: [step(each, each.classes[name]) for each in steady if name in each.classes]
        for name in recipe.classes
    }
    left_out = [
        each.name
        for each in recipe.usable
        if not (
            swap(each) if each.swaps else all(expression(each, limits) for limits in each.classes.values())
        )
    ]
    return TEMPLATE.format(
        library=library,
        classes=recipe.classes,
        left_out=tuple(left_out),
        common=composed(for_all, 0),
        unverified=composed(unverified, 0),
        call_unverified=library.call.format("UNVERIFIED"),
        by_class=_lines(
            (f"{name!a}: {composed(steps, 1)}" for name, steps in own.items() if steps != for_all), 0
        ),
        swaps=_lines(
            (
                f"({swap(each)}, { ({name: name for name in each.classes} | each.swaps)!a})"
                for each in recipe.usable
                if each.swaps and swap(each)
            ),
            0,
        ),
        call_own=library.call.format("BY_CLASS.get(name, transform)"),
        call_swap=library.call.format("swap"),
    )


def _lines(items: Iterable[str], indent: int) -> str:
    text = "".join(f"\n{'    ' * (indent + 1)}{each}," for each in items)
    return text and f"{text}\n{'    ' * indent}"
