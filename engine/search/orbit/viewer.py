"""Runs an orbit model's network over the views of some examples, and over each view only once."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from asymmetry.engine.core.memory import in_pieces
from asymmetry.engine.data.tensors import as_float, batches_of
from asymmetry.engine.learners.hypothesis import Hypothesis
from asymmetry.engine.learners.networks.network import Network
from asymmetry.engine.search.orbit.views import DRAWN, Views
from asymmetry.engine.spec.events import Edges
from asymmetry.engine.symmetries.join import JoinPlan
from asymmetry.engine.symmetries.symmetry import Move
from asymmetry.engine.training.problem import Problem

VALUES_IN_A_BATCH, MOST_IN_A_BATCH = 2**17, 1024
MOST_IGNORED_VIEWS = 6


@dataclass
class Shown:
    """Examples, with what a network has made of their views. It must not be trained any further."""

    network: Network
    x: Tensor
    outputs: dict[tuple[Edges, int], Tensor] = field(default_factory=dict)
    """By the columns that were blanked, and the element of a listed join."""


class Viewer:
    def __init__(
        self, problem: Problem, hypothesis: Hypothesis, views: Views, blanks: Mapping[str, Move]
    ) -> None:
        self._problem, self._hypothesis, self._views, self._blanks = problem, hypothesis, views, blanks

    def orbit_outputs(self, shown: Shown, chances: Mapping[str, float], ignored: Edges) -> Tensor:
        """Views x examples x outputs. Hypotheses share most elements of their joins, and so the work."""
        self._problem.cancel.check()
        hidden = tuple(name for name in ignored if name in self._blanks)
        if not (plan := self._views.listed(tuple(chances))):
            return self._over(shown.network, self.orbits(shown.x, chances), hidden)
        keys = [(hidden, element) for element in self._views.elements(plan)]
        if new := [at for at, key in enumerate(keys) if key not in shown.outputs]:
            outputs = self._over(shown.network, self._listed(shown.x, plan, new), hidden)
            shown.outputs.update(zip((keys[at] for at in new), outputs, strict=True))
        return torch.stack([shown.outputs[key] for key in keys])

    def orbits(self, x: Tensor, chances: Mapping[str, float]) -> Iterator[Tensor]:
        generator = self._generator()
        return (self._views.orbit(batch, chances, generator) for batch in self._batches(x))

    def outputs(self, network: Network, views: Tensor) -> Tensor:
        """Averaged over what the hypothesis ignores, or a sample of that which is the same for each view."""
        was_training, outputs = network.training, []
        network.eval()
        with torch.no_grad():
            for together in torch.split(views, max(1, min(DRAWN, 2 * VALUES_IN_A_BATCH // views[0].numel()))):
                self._problem.cancel.check()
                shown = torch.stack([in_pieces(network, each) for each in self._inputs(together)]).mean(dim=0)
                outputs.append(shown.reshape(*together.shape[:2], -1))
        network.train(was_training)
        return torch.cat(outputs)

    def _over(self, network: Network, batches: Iterator[Tensor], hidden: Edges) -> Tensor:
        return torch.cat([self.outputs(network, self._blanked(views, hidden)) for views in batches], dim=1)

    def _listed(self, x: Tensor, plan: JoinPlan, wanted: list[int]) -> Iterator[Tensor]:
        generator = self._generator()
        return (self._views.of_words(batch, plan, generator, wanted) for batch in self._batches(x))

    def _generator(self) -> torch.Generator:
        return torch.Generator(self._problem.hypotheses.context.device).manual_seed(
            self._problem.experiment.seed
        )

    def _batches(self, x: Tensor) -> Iterator[Tensor]:
        device = self._problem.hypotheses.context.device
        return (as_float(each.to(device)) for each in batches_of(x, VALUES_IN_A_BATCH, MOST_IN_A_BATCH))

    def _blanked(self, views: Tensor, hidden: Edges) -> Tensor:
        for name in hidden:
            views = self._blanks[name](views.flatten(0, 1)).reshape(views.shape)
        return views

    def _inputs(self, views: Tensor) -> Iterator[Tensor]:
        if self._hypothesis.spec.join.views <= MOST_IGNORED_VIEWS:
            yield from self._hypothesis.inputs(views.flatten(0, 1))
            return
        for seed in range(MOST_IGNORED_VIEWS):
            streams = (
                (torch.Generator(views.device).manual_seed(seed), np.random.default_rng(seed)) for _ in views
            )
            yield torch.cat(
                [
                    self._hypothesis.random_input(view, *each)
                    for view, each in zip(views, streams, strict=True)
                ]
            )
