"""An experiment made ready for training. It only holds the parts, which each do one job."""

from dataclasses import dataclass
from typing import Self

from asymmetry.engine.copies.find import Found, find_copies
from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.learners.features.weights import Pretrained
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.symmetries.kind import Context, bind
from asymmetry.engine.training.journal import Journal
from asymmetry.engine.training.schedules import Schedules
from asymmetry.engine.training.splits import Splits


@dataclass(frozen=True)
class Problem:
    experiment: Experiment
    data: Splits
    hypotheses: HypothesisSpace
    schedules: Schedules
    journal: Journal
    cancel: CancelToken
    found: Found

    @classmethod
    def of(
        cls,
        experiment: Experiment,
        dataset: Dataset,
        context: Context,
        cancel: CancelToken,
        pretrained: Pretrained | None = None,
        journal: Journal | None = None,
        found: Found | None = None,
    ) -> Self:
        """`found` are the copies, where they are known already."""
        symmetries = bind(experiment.symmetry, context)
        found = found or find_copies(dataset, experiment, symmetries, context, cancel)
        # A run that an earlier version began has no count of copies, and keeps that version's split.
        data = Splits.of(
            dataset,
            experiment.data.validation,
            experiment.seed,
            context.device,
            found.groups,
            in_turn=found.copies is not None,
        )
        hypotheses = HypothesisSpace(
            symmetries,
            context,
            pretrained,
            examples=len(data.train),
            width=experiment.training.width,
            cancel=cancel,
        )
        return cls(
            experiment, data, hypotheses, Schedules(experiment, data), journal or Journal(), cancel, found
        )

    @property
    def searches(self) -> bool:
        return self.experiment.searches(has_environments=bool(self.data.environments))
