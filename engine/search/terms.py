"""The terms of a hypothesis's score under the evidence score."""

import time
from collections.abc import Generator
from functools import partial

from torch import Tensor

from asymmetry.engine.data.metrics import metric
from asymmetry.engine.data.tensors import spread_rows
from asymmetry.engine.search.held_out import HeldOut
from asymmetry.engine.search.lattice import Lattice
from asymmetry.engine.search.orbit.model import OrbitModel
from asymmetry.engine.search.orbit.viewer import Shown
from asymmetry.engine.search.orbit_fits import OrbitFits, mean_loss
from asymmetry.engine.search.out_of_fold import OutOfFold
from asymmetry.engine.spec.events import Edges, Event, HypothesisScored
from asymmetry.engine.training.problem import Problem

SUSPICIOUS, OCCURS = 0.05, 0.15
SHOWN_EXAMPLES, FEWER_SHOWN, FEWEST_SHOWN = 250, 128, 32
FEW_VARIED = 5
"""With more there are dozens of hypotheses, whose accuracies are then shown for fewer examples."""


class Terms:
    """NLL is the training loss, COMP is what the held-out loss adds to it, and R is the edges' tolerances.
    ENV is the penalty for the shift. All are per example, times the number of examples that are scored."""

    def __init__(self, problem: Problem, lattice: Lattice, fits: OrbitFits, out_of_fold: OutOfFold) -> None:
        self._schema, self._lattice, self._fits, self._out_of_fold = (
            problem.data.schema,
            lattice,
            fits,
            out_of_fold,
        )
        shown = SHOWN_EXAMPLES if len(lattice.varied) <= FEW_VARIED else FEWER_SHOWN
        shown, fitted = FEWEST_SHOWN if problem.hypotheses.costly else shown, fits.folds[0].fitted
        self._seen = problem.data.train.take(fitted[spread_rows(len(fitted), shown)])
        self._unseen = HeldOut(problem, 2 * shown)
        self._shown: dict[tuple[OrbitModel, str], list[Shown]] = {}

    def scored(self, edges: Edges, trying: str) -> Generator[Event, None, HypothesisScored]:
        fits, out_of_fold, began = self._fits, self._out_of_fold, time.perf_counter()
        while self._lattice.serving(edges) not in fits.models:
            yield from fits.add(edges, trying)
            if len(fits.models) == 1:
                self._stop_reading_off_suspects(self._lattice.serving(edges))
        model, ignored, count = fits.model_for(edges), self._lattice.ignored_in(edges), len(fits.scored_rows)

        def read(part: str, x: Tensor) -> Tensor:
            return model.read(self._shown.setdefault((model, part), model.shown(x)), ignored)

        logits, total = read("seen", self._seen.x), count * out_of_fold.loss(edges)
        nll, shift = min(total, count * mean_loss(logits, self._seen)), count * out_of_fold.shift(edges)
        return HypothesisScored(
            fit=fits.numbers[model],
            edges=edges,
            examples=count,
            nll=nll,
            comp=total - nll,
            r=fits.r(edges),
            **self._unseen.judged(metric(logits, self._seen, self._schema), partial(read, "unseen")),
            seconds=time.perf_counter() - began,
            shift=shift,
            env=shift * out_of_fold.penalty.weight if out_of_fold.penalty else 0.0,
        )

    def _stop_reading_off_suspects(self, edges: Edges) -> None:
        """In a sample of an orbit the observed view keeps some weight, so a shortcut would leak into the
        hypotheses that ignore it. At a sign of one, such symmetries get models that truly ignore them."""
        model, penalty = self._fits.models[edges], self._out_of_fold.penalty
        if penalty is None or penalty.shift(self._out_of_fold.pooled(edges)).p_value > SUSPICIOUS:
            return
        listed: Edges = ()
        for name in self._lattice.varied:
            if (occurrence := self._fits.evidence[model][name].occurrence or 0) < OCCURS:
                continue
            if model.lists((*listed, name)):
                listed = (*listed, name)
            else:
                self._lattice.stop_varying(name, occurrence)
