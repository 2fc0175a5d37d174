"""Some examples propose symmetries, and the others confirm them."""

from threadpoolctl import threadpool_limits

from asymmetry.engine.core.phrases import count
from asymmetry.engine.discovery.confirmation import set_aside, tested
from asymmetry.engine.discovery.finding import Finding
from asymmetry.engine.discovery.pictures import picture_of
from asymmetry.engine.discovery.screening import screened, worded
from asymmetry.engine.discovery.sentences import columns_of, sentence
from asymmetry.engine.discovery.tables import proposed
from asymmetry.engine.learners.heads.recipe import Recipe
from asymmetry.engine.spec.events import Judged
from asymmetry.engine.spec.experiment import MOST_SYMMETRIES
from asymmetry.engine.symmetries.kind import Kind
from asymmetry.engine.symmetries.kinds.points import Points
from asymmetry.engine.symmetries.kinds.table_laws import JointShift, Scaling
from asymmetry.engine.symmetries.kinds.table_values import FreeColumns, RotateColumns
from asymmetry.engine.training.problem import Problem

MOTIONS = {"rotation": "Turning", "translation": "Moving", "mirror": "Mirroring", "order": "Reordering"}
VIEWS_A_STEP = 20
"""What a tree, or a step of a surface's fit, counts as on the progress bar."""


def findings_in(problem: Problem, recipe: Recipe) -> list[Finding]:
    """The most important first."""
    if problem.data.schema.modality.has_columns:
        return _in_table(problem, recipe)
    proposing = set_aside(problem.data.pool, 1 / 3)
    candidates = screened(problem, recipe, proposing)
    verdicts = tested(problem, recipe, ~proposing, [each.kind for each in candidates])
    return [
        worded(each, evidence)
        for each, evidence in zip(candidates, verdicts, strict=True)
        if evidence.verdict == "invariant"
    ]


def _in_table(problem: Problem, recipe: Recipe) -> list[Finding]:
    pool, schema, meter = problem.data.pool, problem.data.schema, problem.meter
    judges = set_aside(pool, 1 / 3)
    examples = problem.dataset.train.take(pool.rows[~judges])

    def step() -> None:
        problem.cancel.check()
        meter.advance(VIEWS_A_STEP)

    # Numpy and scipy each have their own threads, which on small matrices only wait for each other.
    with threadpool_limits(1, "blas"):
        kinds = proposed(examples, schema, problem.experiment.seed, meter.say, step)[:MOST_SYMMETRIES]
    verdicts = zip(kinds, tested(problem, recipe, judges, kinds), strict=True)
    kept = [(kind, evidence) for kind, evidence in verdicts if _stands(kind, evidence)]
    return [
        worded(Finding(kind, f"{MOTIONS[kind.motion]} the points", columns_of(kind, schema)), evidence)
        if isinstance(kind, Points)
        else Finding(
            kind,
            sentence(kind, [each for each, _ in kept], schema),
            columns_of(kind, schema),
            _why(kind, evidence, int(judges[: problem.effort.searched_examples].sum())),
            picture_of(kind, examples, schema),
            evidence,
        )
        for kind, evidence in kept
    ]


def _stands(kind: Kind, evidence: Judged) -> bool:
    """Unused columns and points were proposed for want of evidence, so the test must clear them. The others
    were shown to hold, and stay unless it speaks against them."""
    if evidence.verdict == "unclear" and not isinstance(kind, FreeColumns | Points):
        return evidence.low <= 0
    return evidence.verdict == "invariant"


def _why(kind: Kind, evidence: Judged, judges: int) -> str:
    if isinstance(kind, FreeColumns):
        shown, use = "A model predicts as well without", "What it ignores cannot mislead it later."
    elif isinstance(kind, Scaling | JointShift | RotateColumns):
        shown, use = (
            "A smooth model fits as well with it built in",
            "It lets a model predict far outside the data.",
        )
    else:
        shown, use = "Rows changed in this way are predicted as well", "Each row then stands for several."
    others = count(judges, "other row")
    test = (
        f"the test on {others} confirms it"
        if evidence.verdict == "invariant"
        else f"the test on {others} is unclear, but finds nothing against it"
    )
    return f"{shown}, and {test}. {use}"
