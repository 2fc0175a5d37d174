"""The tables of the two papers: the experiments that repeat each, and its figures to set beside ours."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from asymmetry.engine.examples.catalogue import PREFIX, load_experiment
from asymmetry.engine.report.scores import Scoreboard, name_of
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.spec.events import Edges, Finished
from asymmetry.engine.spec.experiment import Experiment, SearchSettings

ASYMMETRY, IRM = "Mouli and Ribeiro", "Arjovsky and others"
E, T, ROT, COL, FLIP, HUE = "energy", "collision time", "rotation", "colour", "flip", "hue"
Row = tuple[float, float, int, float, float, float]
"""NLL, COMP, R and S, and the training and test accuracy in percent."""


@dataclass(frozen=True)
class Part:
    """One run of a table."""

    title: str
    example: str
    rows: Mapping[Edges, Row] = field(default_factory=dict)
    """By what the label depends on. The paper names the rest, to which a class is invariant."""
    chosen: Edges = ()
    accuracy: tuple[str, str] = ("–", "–")
    """In training and on the test, where the paper scores no hypotheses."""
    steps: int | None = None

    @cached_property
    def experiment(self) -> Experiment:
        example = load_experiment(PREFIX + self.example)
        search = {"score": "published", "every_class": True, "steps": self.steps}
        return example.model_copy(
            update={"search": SearchSettings.model_validate(search)} if self.rows else {}
        )


@dataclass(frozen=True)
class Table:
    paper: str
    title: str
    note: str
    parts: tuple[Part, ...]


DIGITS = (
    "The paper trained a VGG on some 9,600 digits until it had memorised any random labels. So its COMP is "
    "n ln 2, about 6,639, in every row, and NLL and R decide. We train a small network briefly on 4,000, so "
    "our COMP varies, and rows whose NLL is near 0 may come in another order."
)
PHOTOGRAPHS = (
    "The paper's COMP adds n ln 2 in place of n ln C, which makes it negative. It trained a VGG on 40,000 "
    "photographs, and does not say how hue enters the label. We score a small network on 4,000, so compare "
    "the order of the rows."
)
UNTIL_MEMORISED = 1200
"""In so many steps, a network that heeds rotation memorises the photographs' random labels, as the paper's
does. Stopped sooner, it has memorised only the true ones, and wins."""
TABLES = {
    "pendulum": Table(
        ASYMMETRY,
        "Table 1: the pendulum",
        "The paper gives neither the pendulum's constants nor the number of examples, so compare the order "
        "of the rows. It leaves out the row that depends on nothing, which makes each R smaller by 1. Its "
        "NLL is here S less COMP and R.",
        (
            Part(
                "Without friction",
                "pendulum",
                {
                    (E,): (23.608, 0.282, 0, 23.89, 98.5, 98.3),
                    (T,): (632.938, 0.382, 0, 633.32, 63.8, 51.2),
                    (E, T): (23.544, 1.256, 2, 26.80, 98.9, 77.6),
                },
                (E,),
            ),
            Part(
                "With friction",
                "pendulum-damped",
                {
                    (E,): (532.339, 0.501, 0, 532.84, 72.7, 69.4),
                    (T,): (284.458, 0.292, 0, 284.75, 85.2, 84.6),
                    (E, T): (1.545, 0.995, 2, 4.54, 99.7, 99.5),
                },
                (E, T),
            ),
        ),
    ),
    "mnist34-none": Table(
        ASYMMETRY,
        "Table 2: digits, no dependence",
        DIGITS,
        (
            Part(
                "MNIST 3 and 4",
                "mnist34-none",
                {
                    (): (0.210, 6639.241, 0, 6639.451, 100.00, 92.02),
                    (ROT,): (0.099, 6639.241, 1, 6640.340, 100.00, 53.15),
                    (COL,): (0.580, 6639.241, 1, 6640.821, 100.00, 54.86),
                    (FLIP,): (0.043, 6639.241, 1, 6640.284, 100.00, 90.29),
                    (ROT, COL): (0.079, 6639.241, 3, 6642.320, 100.00, 47.08),
                    (ROT, FLIP): (0.029, 6639.241, 3, 6642.270, 100.00, 53.92),
                    (COL, FLIP): (0.037, 6639.241, 3, 6642.278, 100.00, 53.06),
                    (ROT, COL, FLIP): (0.013, 6639.310, 7, 6646.324, 100.00, 48.38),
                },
                (),
            ),
        ),
    ),
    "mnist34-colour": Table(
        ASYMMETRY,
        "Table 3: digits and their colour",
        DIGITS,
        (
            Part(
                "MNIST 3 and 4",
                "mnist34-colour",
                {
                    (): (8389.719, 6639.239, 0, 15028.958, 38.01, 29.98),
                    (ROT,): (8275.716, 6639.241, 1, 14915.957, 42.71, 18.62),
                    (COL,): (0.504, 6638.428, 1, 6639.932, 100.00, 92.32),
                    (FLIP,): (8412.954, 6639.241, 1, 15053.194, 37.20, 29.25),
                    (ROT, COL): (0.012, 6639.241, 3, 6642.253, 100.00, 55.05),
                    (ROT, FLIP): (8269.480, 6639.240, 3, 14911.720, 41.98, 18.81),
                    (COL, FLIP): (0.132, 6638.946, 3, 6642.078, 100.00, 91.40),
                    (ROT, COL, FLIP): (0.010, 6639.241, 7, 6646.251, 100.00, 54.79),
                },
                (COL,),
            ),
        ),
    ),
    "mnist34-pose": Table(
        ASYMMETRY,
        "Table 4: digits and their pose",
        DIGITS,
        (
            Part(
                "MNIST 3 and 4",
                "mnist34-pose",
                {
                    (): (5342.805, 6639.230, 0, 11982.035, 55.32, 49.25),
                    (ROT,): (3.098, 6639.240, 1, 6643.337, 100.00, 96.82),
                    (COL,): (5325.008, 6639.221, 1, 11965.228, 55.96, 7.24),
                    (FLIP,): (5322.015, 6639.218, 1, 11962.233, 56.14, 47.98),
                    (ROT, COL): (5.370, 6639.233, 3, 6647.603, 99.99, 15.71),
                    (ROT, FLIP): (2.315, 6639.196, 3, 6644.512, 100.00, 97.28),
                    (COL, FLIP): (5296.755, 6639.228, 3, 11938.984, 56.17, 6.20),
                    (ROT, COL, FLIP): (2.395, 6639.241, 7, 6648.636, 100.00, 16.87),
                },
                (ROT,),
            ),
        ),
    ),
    "mnist34-all": Table(
        ASYMMETRY,
        "Table 5: digits, colour and pose",
        DIGITS,
        (
            Part(
                "MNIST 3 and 4",
                "mnist34-all",
                {
                    (): (13705.123, 6639.055, 0, 20344.178, 22.97, 16.13),
                    (ROT,): (7902.462, 6639.184, 1, 14542.645, 52.50, 31.21),
                    (FLIP,): (13628.356, 6639.088, 1, 20268.443, 23.78, 15.93),
                    (COL,): (5267.771, 6639.827, 1, 11908.598, 57.13, 47.57),
                    (ROT, COL): (3.548, 6639.117, 3, 6645.665, 100.00, 95.18),
                    (ROT, FLIP): (7536.167, 6639.192, 3, 14178.359, 58.77, 32.45),
                    (COL, FLIP): (5259.957, 6639.153, 3, 11902.110, 58.12, 47.23),
                    (ROT, COL, FLIP): (1.195, 6639.165, 7, 6647.360, 100.00, 96.00),
                },
                (ROT, COL),
            ),
        ),
    ),
    "cifar10-none": Table(
        ASYMMETRY,
        "Table 6: CIFAR-10, no dependence",
        PHOTOGRAPHS,
        (
            Part(
                "CIFAR-10",
                "cifar10-none",
                {
                    (): (23538.768, -66262.157, 0, -42723.390, 79.99, 69.35),
                    (ROT,): (22715.956, 27716.947, 1, 50433.903, 81.28, 21.85),
                    (HUE,): (20365.793, -60894.145, 1, -40527.352, 82.65, 45.12),
                    (ROT, HUE): (17496.615, 27725.875, 3, 45225.490, 85.60, 21.48),
                },
                (),
                steps=UNTIL_MEMORISED,
            ),
        ),
    ),
    "cifar10-hue": Table(
        ASYMMETRY,
        "Table 7: CIFAR-10 and its hue",
        PHOTOGRAPHS,
        (
            Part(
                "CIFAR-10",
                "cifar10-hue",
                {
                    (): (50246.908, -92009.184, 0, -41762.276, 41.45, 35.56),
                    (ROT,): (49744.680, 27715.023, 1, 77460.703, 42.69, 10.91),
                    (HUE,): (46218.086, -91370.533, 1, -45151.447, 61.77, 52.60),
                    (ROT, HUE): (42166.993, 27724.256, 3, 69894.250, 64.37, 17.16),
                },
                (HUE,),
                steps=UNTIL_MEMORISED,
            ),
        ),
    ),
    "rod": Table(
        ASYMMETRY,
        "Figure 1: the rod",
        "The figure gives no numbers. It shows that plain augmentation fails on the test, and that a "
        "counterfactually invariant model does not.",
        (Part("Counterfactually invariant", "rod"), Part("Plain augmentation", "rod-augmented")),
    ),
    "colored-mnist": Table(
        IRM,
        "Table 1, Figure 5: Colored MNIST",
        "The paper's figures are means over several runs, with their deviations, and its IRM settings were "
        "chosen on the test set. A guess scores 50%, and the best invariant model 75%. In the plots, the "
        "lines of an invariant model lie on one another. The paper finds that for IRM and without colour.",
        (
            Part("ERM", "colored-mnist-erm", accuracy=("87.4% ± 0.2", "17.1% ± 0.6")),
            Part("IRMv1", "colored-mnist-irm", accuracy=("70.8% ± 0.9", "66.9% ± 2.5")),
            Part("ERM without colour", "colored-mnist-grey", accuracy=("73.5% ± 0.2", "73.0% ± 0.4")),
        ),
    ),
}


def _essence(experiment: Experiment) -> object:
    """The seed, the sizes and the length of training may differ."""
    data = experiment.data
    return (
        data.generator,
        set(data.truth),
        experiment.symmetry,
        experiment.search.score,
        experiment.environments,
    )


def table_of(experiments: Sequence[Experiment]) -> Table | None:
    """The one that each of them repeats a part of."""
    tables = TABLES.values() if experiments[0].data.generator else ()
    return next((table for table in tables if all(_part_of(table, each) for each in experiments)), None)


def _part_of(table: Table, experiment: Experiment) -> Part | None:
    return next((each for each in table.parts if _essence(each.experiment) == _essence(experiment)), None)


def side_by_side(table: Table, boards: Sequence[Scoreboard]) -> list[Sheet]:
    """Our figures beside the paper's, as far as the runs have got."""
    found = [(part, board) for board in boards if (part := _part_of(table, board.experiment))]
    sheets = [_scores(part, board) for part, board in found if part.rows]
    accuracies = [
        [
            part.title,
            *(text for pair in zip(_accuracy(board.finished), part.accuracy, strict=True) for text in pair),
        ]
        for part, board in found
        if not part.rows
    ]
    headers = ["Model", *_paired(["Train", "Test"])]
    return sheets or [Sheet("Accuracy", headers, accuracies)]


def _paired(titles: Sequence[str]) -> list[str]:
    return [each for title in titles for each in (title, f"Paper's {title}")]


def _accuracy(end: Finished | None) -> list[str]:
    shares = (end.accuracy.train, end.accuracy.test) if end else (None, None)
    return ["–" if each is None else percent(each) for each in shares]


def _scores(part: Part, board: Scoreboard) -> Sheet:
    columns, scored = (*board.terms, board.total, *board.metrics), {each.edges: each for each in board.scored}
    rows = []
    for edges in dict.fromkeys([*part.rows, *scored]):
        ours = [board.text(each, scored[edges]) if edges in scored else "–" for each in columns]
        forms = ("{:,.1f}", "{:,.1f}", "{}", "{:,.1f}", "{:.1f}%", "{:.1f}%")
        theirs = map(str.format, forms, part.rows[edges]) if edges in part.rows else "–" * len(forms)
        choosers = [
            name for name, chosen in (("us", board.chosen), ("the paper", part.chosen)) if chosen == edges
        ]
        cells = (text for pair in zip(ours, theirs, strict=True) for text in pair)
        truth = " (true)" * (set(edges) == set(board.experiment.data.truth))
        rows.append([name_of(edges) + truth, *cells, " and ".join(choosers)])
    return Sheet(part.title, [board.subject, *_paired([each.title for each in columns]), "Chosen by"], rows)
