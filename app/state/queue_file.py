"""The runs that wait in the queue, kept on the disk so that they come back after a restart."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from asymmetry.app.state.consent import Code
from asymmetry.app.state.running import Order
from asymmetry.engine.frontend.experiments import experiment_text, parse_experiment
from asymmetry.engine.frontend.results import read_result
from asymmetry.engine.frontend.system import InputError, home, is_at_work, this_process, write_whole


class _Stored(BaseModel):
    experiments: list[str]
    device: str
    code: list[Code]
    """As the user agreed to it when they queued the run."""
    resume: Path | None
    scheduler: str | None


_ORDERS = TypeAdapter(list[_Stored])


class QueueFile:
    """Each window has one of its own, named after its process."""

    def __init__(self) -> None:
        self._own = home() / "queue" / f"{this_process()}.{secrets.token_hex(4)}.json"
        self._written: list[Order] = []

    def follow(self, orders: Sequence[Order]) -> None:
        """Raises InputError, once for each change, where it cannot be written."""
        if list(map(id, self._written)) == list(map(id, orders)):
            return
        self._written = list(orders)
        with suppress(OSError):  # Writing then fails, with a message.
            self._own.parent.mkdir(parents=True, exist_ok=True)
            if not orders:
                self._own.unlink()
        if orders:
            write_whole(self._own, _ORDERS.dump_json([_stored(each) for each in orders]).decode())

    def adopted(self) -> list[Order]:
        """Those that windows left behind. An order whose result has since gone has nothing to resume."""
        orders, files = [], []
        for file in sorted(self._own.parent.glob("*.json")):
            with suppress(OSError, ValueError):
                if not is_at_work(file.name.partition(".")[0]):
                    for each in _ORDERS.validate_json(file.read_bytes()):
                        with suppress(InputError):
                            orders.append(_order(each))
                    files.append(file)
        with suppress(OSError, InputError):  # The old files stay unless the new one is written.
            self.follow(orders)
            for file in files:
                file.unlink()
        return orders


def _stored(order: Order) -> _Stored:
    return _Stored(
        experiments=[experiment_text(each) for each in order.experiments],
        device=order.device,
        code=list(order.code),
        resume=order.resume.path if order.resume else None,
        scheduler=order.scheduler,
    )


def _order(stored: _Stored) -> Order:
    return Order(
        [parse_experiment(each) for each in stored.experiments],
        stored.device,
        stored.code,
        resume=read_result(stored.resume) if stored.resume else None,
        scheduler=stored.scheduler,
    )
