"""The generators that `[data] generator` can name."""

from collections.abc import Callable
from dataclasses import dataclass

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.errors import InputError, suggestion
from asymmetry.engine.examples import digits, pendulum
from asymmetry.engine.examples.order import Order


@dataclass(frozen=True)
class Generator:
    factors: tuple[str, ...]
    """What the label can be made to depend on."""
    make: Callable[[Order], Dataset]


GENERATORS = {
    "pendulum": Generator(pendulum.FACTORS, pendulum.generate),
    "mnist34": Generator(digits.FACTORS, digits.threes_and_fours),
}


def generate(
    spec: DataSpec, seed: int, progress: Callable[[float, str], None], cancel: CancelToken
) -> Dataset:
    name = str(spec.generator)
    if name not in GENERATORS:
        raise InputError(f'[data]: there is no generator "{name}". {suggestion(name, GENERATORS)}')
    generator = GENERATORS[name]
    for factor in set(spec.truth) - set(generator.factors):
        hint = suggestion(factor, generator.factors)
        raise InputError(f'[data]: "truth" names "{factor}", which {name} does not have. {hint}')
    return generator.make(Order(frozenset(spec.truth), spec.examples, seed, progress, cancel))
