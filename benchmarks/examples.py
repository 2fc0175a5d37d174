"""Runs built-in examples over several seeds, and prints a Markdown table of verdicts, accuracy and time.

python benchmarks/examples.py pendulum pendulum-damped --seeds 10
python benchmarks/examples.py mnist34-none mnist34-colour mnist34-pose mnist34-all --seeds 1
"""

import argparse
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from asymmetry.engine.api import Run, load_experiment
from asymmetry.engine.events import Finished
from asymmetry.engine.experiment import Experiment
from asymmetry.engine.results.summary import listed

COLUMNS = ("Example", "Score", "Right", "Edges chosen", "Test", "True class", "Plain network", "Seconds")


def outcome(experiment: Experiment, device: str) -> Finished:
    with tempfile.TemporaryDirectory() as folder:
        finished = Run(experiment, out=Path(folder) / "result.h5", device=device).finish().finished
    assert finished is not None
    return finished


def given_the_truth(experiment: Experiment) -> Experiment:
    known = [
        each.model_copy(update={"depends": "yes" if each.name in experiment.data.truth else "no"})
        for each in experiment.symmetry
    ]
    return experiment.model_copy(update={"symmetry": tuple(known)})


def spread(shares: list[float | None]) -> str:
    percents = [100 * share for share in shares if share is not None]
    mean = f"{statistics.mean(percents):.2f}"
    return f"{mean} ({min(percents):.2f} to {max(percents):.2f})" if len(percents) > 1 else mean


def row(name: str, score: str, seeds: range, device: str) -> list[str]:
    example = load_experiment(f"example:{name}")
    search, truth = example.search.model_copy(update={"score": score}), set(example.data.truth)
    runs, true_class, chosen = [], [], Counter[str]()
    for seed in seeds:
        experiment = example.model_copy(update={"seed": seed, "search": search})
        runs.append(run := outcome(experiment, device))
        edges = [each for each in example.names if each not in run.ignored]
        chosen[(listed(edges) or "none") + (f" (unclear: {listed(run.unclear)})" if run.unclear else "")] += 1
        # The final fit does not depend on the search, so a right choice is the true class's own fit.
        true_class.append(run if set(edges) == truth else outcome(given_the_truth(experiment), device))
    return [
        f"`{name}`",
        score,
        f"{sum(set(run.depends) == truth and not run.unclear for run in runs)} of {len(runs)}",
        "; ".join(edges if len(chosen) == 1 else f"{edges} × {times}" for edges, times in chosen.items()),
        spread([run.accuracy.test for run in runs]),
        spread([run.accuracy.test for run in true_class]),
        spread([run.baseline_accuracy.test for run in runs]),
        f"{statistics.median(run.seconds for run in runs):.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("examples", nargs="+")
    parser.add_argument("--scores", nargs="+", default=["published", "evidence"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for name in options.examples:
        for score in options.scores:
            print(f"| {' | '.join(row(name, score, seeds, options.device))} |", flush=True)


if __name__ == "__main__":
    main()
