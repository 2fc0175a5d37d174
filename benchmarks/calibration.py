"""How often verdicts on truths planted in real data are wrong or unclear, as Markdown tables."""

import argparse
from collections import Counter, defaultdict
from functools import partial
from typing import Any

import numpy as np
import planted
import real_tasks
import tasks
from accuracy import print_row
from ledger import Ledger
from scipy.special import expit
from tasks import Measures

from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.data.dataset import Dataset
from asymmetry.engine.spec.experiment import Experiment
from asymmetry.engine.stats.contradiction import copy_costs, finding
from asymmetry.engine.stats.costs import Interval, paired_share

OUTCOMES = ("right", "false", "missed", "unclear")
CASES, QUICK_CASES, SEEDS, TRIALS = 18, 1, 5, 1000


def verdicts(experiment: Experiment, dataset: Dataset) -> dict[str, Measures]:
    search = tasks.searched(experiment, dataset, "evidence", "cpu", whole=False)
    return {each["symmetry"]: each for each in search["evidence"]}


def on_case(source: str, number: int) -> Measures:
    case = planted.case(source, number)
    counted = list(case.counted())
    found = verdicts(case.experiment, case.dataset) if counted else {}
    return {
        "examples": len(case.dataset.train),
        "grouped": case.dataset.train.groups is not None,
        "data": case.dataset.schema.kind,
        "verdicts": [{"role": case.roles[name], **found[name]} for name in counted],
    }


def outcome(judged: Measures) -> str:
    depends = judged["role"] in planted.DEPENDENCES
    if judged["verdict"] == "unclear":
        return "unclear"
    return "right" if (judged["verdict"] == "depends") == depends else "missed" if depends else "false"


def report_planted(ledger: Ledger, options: argparse.Namespace) -> None:
    tallies: dict[tuple[int, str], Counter[str]] = defaultdict(Counter)
    for number in range(options.cases):
        for source in planted.HALVES[options.half]:
            case = ledger.entry(f"planted/{source}/{number}", partial(on_case, source, number))
            for judged in case.get("verdicts", ()):
                size = "under 200 examples" if case["examples"] < 200 else "200 examples or more"
                groups = "with groups" if case["grouped"] else "without groups"
                for row in enumerate((judged["role"], case["data"], size, groups, "all")):
                    tallies[row][outcome(judged)] += 1
    print_row(("Planted", "Right", "False dependence", "Missed", "Unclear"), heading=True)
    for (_, name), counts in sorted(tallies.items()):
        print_row((name, *(f"{counts[each]} ({counts[each] / counts.total():.1%})" for each in OUTCOMES)))


def report_seeds(ledger: Ledger, options: argparse.Namespace) -> None:
    """On the series as they are, where no truth is known but the seeds should agree."""
    symmetries = [{"kind": "time_reverse"}, {"kind": "negate"}, {"kind": "time_shift"}]

    def said(source: str, seed: int) -> Measures:
        experiment = Experiment.model_validate(
            {"seed": seed, "data": {"path": source}, "symmetry": symmetries}
        )
        return {
            name: each["verdict"] for name, each in verdicts(experiment, real_tasks.series(source)).items()
        }

    print_row(("Series", *(each["kind"] for each in symmetries)), heading=True)
    for source in (each for each in planted.HALVES[options.half] if each in real_tasks.SERIES):
        runs = [ledger.entry(f"seeds/{source}/{seed}", partial(said, source, seed)) for seed in range(SEEDS)]
        tallies = (Counter(run[each["kind"]] for run in runs if run) for each in symmetries)
        print_row((source, *(", ".join(f"{times} {how}" for how, times in each.items()) for each in tallies)))


def simulated(rng: np.random.Generator, groups: int, size: int, effect: float) -> list[Interval]:
    """The cost, the price and the loss under a change, where a mirror moves the logit by `effect` either way.
    A group shares its view and part of its logit, and the model has noise of its own."""
    members = np.repeat(np.arange(groups), size)
    kept = rng.normal(size=groups)[members] + rng.normal(size=len(members))
    views = rng.choice([-1.0, 1.0], groups)[members]
    labels = (rng.logistic(size=len(members)) < kept + effect * views).astype(np.int64)
    chances = expit(kept + np.outer([effect, -effect], views) + rng.normal(0, 0.5, (2, len(members))))
    costs = copy_costs(np.stack([1 - chances, chances], axis=2), np.zeros_like(chances), labels)[0]
    heeding, mirrored, ignoring = (
        1.0 * ((each > 0.5) == labels) for each in (*chances, chances.mean(axis=0))
    )
    shares = (paired_share(heeding - other, members) for other in (ignoring, mirrored))
    return [finding(costs, members).interval, *shares]


def report_intervals(ledger: Ledger, options: argparse.Namespace) -> None:
    def intervals(*setting: Any) -> list[tuple[float, float, float]]:
        return [(each.low, each.cost, each.high) for each in simulated(rng, *setting)]

    rng = np.random.default_rng(0)
    print_row(("Groups", "Examples in each", "Effect", "Cost", "Price", "Loss if it changes"), heading=True)
    for effect in (0.0, 0.5, 2.0):
        truths = [middle for _, middle, _ in intervals(400_000, 1, effect)]
        for groups, size in ((50, 1), (500, 1), (10, 20)):
            trials = np.array([intervals(groups, size, effect) for _ in range(TRIALS)])
            covered = (trials[:, :, 0] <= np.add(truths, 1e-5)) & (
                np.subtract(truths, 1e-5) <= trials[:, :, 2]
            )
            print_row(
                (str(groups), str(size), f"{effect:g}", *(f"{each:.1%}" for each in covered.mean(axis=0)))
            )


PARTS = {"planted": report_planted, "seeds": report_seeds, "intervals": report_intervals}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=list(PARTS), choices=PARTS)
    parser.add_argument("--half", default="report", choices=planted.HALVES)
    parser.add_argument("--cases", type=int, default=CASES, help="how many for each data set")
    parser.add_argument(
        "--quick", dest="cases", action="store_const", const=QUICK_CASES, help="only one each"
    )
    Ledger.add_options(parser)
    options = parser.parse_args()
    keep_freed_memory()  # As the command and the window do.
    ledger = Ledger.of(options)
    for part in options.parts:
        PARTS[part](ledger, options)
        print()


if __name__ == "__main__":
    main()
