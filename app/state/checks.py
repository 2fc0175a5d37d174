"""Tries each symmetry on the data's shape, so that a mistake shows before Run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from asymmetry.app.state.torch_import import wait_for_torch
from asymmetry.engine.frontend.experiments import Context, Kind, Symmetry, bind
from asymmetry.engine.frontend.system import CancelToken, ConsentRequired, InputError


@dataclass
class Checked:
    """Each symmetry's name is a key of exactly one of these."""

    bound: dict[str, Symmetry] = field(default_factory=dict)
    mistakes: dict[str, str] = field(default_factory=dict)
    awaiting_consent: dict[str, str] = field(default_factory=dict)


def check(symmetries: Sequence[Kind], context: Context, cancel: CancelToken) -> Checked:
    wait_for_torch(cancel)
    checked = Checked()
    for symmetry in symmetries:
        cancel.check()
        try:
            checked.bound |= bind([symmetry], context)
        except InputError as error:
            found = checked.awaiting_consent if isinstance(error, ConsentRequired) else checked.mistakes
            found[symmetry.name] = str(error.__cause__ or error)
    return checked
