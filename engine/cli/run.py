"""`asymmetry run`"""

import sys
from argparse import Namespace
from collections.abc import Sequence

from asymmetry.engine.cli.arguments import INTERRUPTED
from asymmetry.engine.cli.watching import outcome, stopped_by_interrupt, watch
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.examples.catalogue import load_experiment
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.spec.experiment_file import validated
from asymmetry.engine.spec.study_plan import parse_variations, planned

OPTIONS = {
    "search": ("score", "every_class", "cross_check", "tolerance"),
    "training": ("learner", "effort", "pretrained"),
    "environments": ("methods", "selection"),
}
SOME_RUNS_FAILED = 1


def main(options: Namespace) -> int:
    experiment = _with_options(load_experiment(options.experiment), options)
    experiments = planned(experiment, options.seeds, parse_variations(options.vary))
    return carry_out(options.experiment, experiments, options)


def carry_out(
    source: object, experiments: Sequence[Experiment], options: Namespace, resume: Result | None = None
) -> int:
    # After the file is checked, so that a slip is reported at once.
    from asymmetry.engine.runs.run import Run
    from asymmetry.engine.runs.study import Study

    keep_freed_memory()
    with stopped_by_interrupt() as cancel:
        how = {"out": options.out, "device": options.device, "allow_code": options.allow_code}
        work = (
            Study(experiments, scheduler=options.scheduler, cancel=cancel, resume=resume, **how)
            if len(experiments) > 1 or options.scheduler
            else Run(experiments[0], cancel=cancel, resume=resume, **how)
        )
        try:
            watch(work)
        except InputError as error:
            raise InputError(f"{source}: {error}") from error
    print(outcome(work.result, as_object=options.json))
    failures = [
        f"Run {place} failed. {each.failure}"
        for place, each in enumerate(work.result.runs, 1)
        if each.failure
    ]
    for failure in failures:
        print(f"asymmetry: {failure}", file=sys.stderr)
    return INTERRUPTED if cancel.cancelled and work.result.resumable else SOME_RUNS_FAILED * bool(failures)


def _with_options(experiment: Experiment, options: Namespace) -> Experiment:
    changes: dict[str, object] = {"seed": experiment.seed if options.seed is None else options.seed}
    for table, keys in OPTIONS.items():
        given = {key: value for key in keys if (value := getattr(options, key)) is not None}
        settings = getattr(experiment, table)
        changes[table] = validated(type(settings), settings.model_dump(exclude_unset=True) | given)
    return validated(Experiment, dict(experiment) | changes)
