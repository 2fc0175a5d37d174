"""A finished run's model, fitted again so that it ignores one more symmetry."""

from dataclasses import replace

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.switch import switched
from asymmetry.engine.spec.events import Tell
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import validated
from asymmetry.engine.symmetries.kind import Kind, free_name, meaning_of


def ignoring(
    result: Result,
    symmetry: Kind,
    *,
    dataset: Dataset | None = None,
    device: str = "auto",
    allow_code: bool = False,
    cancel: CancelToken | None = None,
    progress: Tell = lambda _: None,
) -> Result:
    """A new result, whose experiment has this symmetry set to no. It needs the training data."""
    experiment, name = _with_symmetry(result.experiment, symmetry)
    return switched(
        replace(result, experiment=experiment),
        name,
        heed=False,
        dataset=dataset,
        device=device,
        allow_code=allow_code,
        cancel=cancel,
        progress=progress,
    )


def _with_symmetry(experiment: Experiment, symmetry: Kind) -> tuple[Experiment, str]:
    """With its name there. It is added unless the experiment has the same one already."""
    for each in experiment.symmetry:
        if meaning_of(each) == meaning_of(symmetry):
            return experiment, each.name
    name = free_name(symmetry.name, experiment.names)
    added = symmetry.model_copy(update={"name": name, "depends": "no"})
    return validated(Experiment, {**dict(experiment), "symmetry": [*experiment.symmetry, added]}), name
