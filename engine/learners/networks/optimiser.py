"""AdamW with a warm-up and a decay to zero, or plain Adam."""

import torch
from torch import Tensor
from torch.optim.adamw import adamw

WARM_UP = 0.1


class Optimiser:
    """On torch's functional AdamW: the class loads the compiler, which takes seconds and ignores Stop."""

    def __init__(
        self,
        parameters: list[Tensor],
        learning_rate: float,
        steps: int,
        weight_decay: float,
        *,
        constant: bool = False,
    ) -> None:
        self._constant = constant
        self._parameters, self._peak, self._steps, self._decay = (
            parameters,
            learning_rate,
            steps,
            weight_decay,
        )
        self._fused = parameters[0].device.type in ("cpu", "cuda")
        self._means = [torch.zeros_like(each) for each in parameters]
        self._squares = [torch.zeros_like(each) for each in parameters]
        self._counts = [torch.zeros((), device=each.device if self._fused else "cpu") for each in parameters]

    @property
    def state(self) -> list[Tensor]:
        return [*self._means, *self._squares, *self._counts]

    def forget(self) -> None:
        """For when the loss has changed so much that past gradients would mislead."""
        for each in self.state:
            each.zero_()

    def step(self, loss: Tensor, number: int) -> None:
        """Steps count from 1."""
        # The fused kernel reads memory in order, so a gradient must be laid out as its parameter is.
        gradients = [
            each.contiguous() for each in torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        ]
        done = (number - 1) / self._steps
        schedule = min(number / (WARM_UP * self._steps), (1 - done) / (1 - WARM_UP), 1)
        with torch.no_grad():
            adamw(
                self._parameters,
                gradients,
                self._means,
                self._squares,
                [],
                self._counts,
                fused=self._fused,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999 if self._constant else 0.99,
                lr=self._peak * (1 if self._constant else schedule),
                weight_decay=self._decay,
                eps=1e-8,
                maximize=False,
            )
