"""The experiments of Arjovsky and others, and the search beside them, as Markdown tables."""

import argparse
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, get_args

import numpy as np
import site_problems
from accuracy import FIRST_FRESH_PROBLEM, percents, print_row
from ledger import Ledger
from tasks import Measures, searched

from asymmetry.engine.api import CancelToken, Run, load_experiment
from asymmetry.engine.baselines.registry import METHODS
from asymmetry.engine.core.device import choose_device
from asymmetry.engine.report.figure import Request
from asymmetry.engine.report.irm_figures import chain_model, regressions
from asymmetry.engine.report.irm_figures.moments import Moments, irm_path
from asymmetry.engine.spec.events import Compared, Judged, Started
from asymmetry.engine.spec.experiment import EnvironmentSettings, Experiment, Features
from asymmetry.engine.spec.titles import TITLES

PUBLISHED_DIGITS = {"erm": "87.4 / 17.1", "irm": "70.8 / 66.9", "grey": "73.5 / 73.0"}
PUBLISHED_CHAIN = {
    "FOU": (".0091 / .0090", ".0201 / 0", ".0029 / .0024"),
    "FOS": (".0092 / .0090", ".846 / .001", ".0041 / .0035"),
    "FEU": (".821 / .821", "1 / .80", ".257 / .333"),
    "FES": (".823 / .822", ".986 / .103", ".257 / .333"),
    "POU": (".0189 / .0179", ".97 / 0", ".0152 / .0142"),
    "POS": (".0203 / .0182", "1 / 0", ".0190 / .0159"),
    "PEU": (".774 / .774", "1 / 0", ".215 / .340"),
    "PES": (".779 / .774", "1 / 0", ".220 / .340"),
}
TRUTH = {
    "colored-mnist": ("colour",),
    "colored-mnist10": ("colour",),
    "cows-and-camels": ("background",),
    "clinics": ("tests ordered",),
    "cause-and-effect": ("X2",),
}
"""Each task's shortcuts."""
FEATURES = {"clinics": get_args(Features), "cause-and-effect": ("learnt",)}
"""Those that apply, where the task is not one of images."""
CHARGE = EnvironmentSettings().extrapolation ** 2
RULES: dict[str, Callable[[Measures], float]] = {
    "By invariance": lambda fit: fit["criterion"],
    "By validation": lambda fit: fit["criterion"] - CHARGE * fit["shift"],
    "Oracle": lambda fit: -fit["test"],
}
READINGS = ("depends", "shortcut", "invariant", "unclear")
LARGE_SAMPLE = 1_000_000


def ran(example: str, seed: int, device: str, **settings: Any) -> Measures:
    """Where it names one method and has no search, it ends with that, before the plain network."""
    document = load_experiment(f"example:{example}").model_dump(exclude_none=True)
    experiment = Experiment.model_validate(
        document | {"seed": seed, "environments": document["environments"] | settings}
    )
    searches, methods, cancel = experiment.environments.search and experiment.symmetry, {}, CancelToken()
    with tempfile.TemporaryDirectory() as folder:
        for event in Run(experiment, out=Path(folder) / "r.h5", device=device, cancel=cancel):
            if isinstance(event, Started):
                numeric = event.data.amount is not None
            if isinstance(event, Compared):
                methods[event.method] = {
                    **event.overall.model_dump(),
                    "shift": event.shift,
                    "criterion": min(
                        (each.criterion for each in event.tried if each.criterion is not None), default=None
                    ),
                }
                if not searches and experiment.environments.methods == (event.method,):
                    cancel.cancel()
    return {**event.model_dump(mode="json"), "methods": methods, "numeric": numeric}


def judged(seed: int, device: str) -> Measures:
    """Each column's role, and what the search made of it."""
    experiment, dataset, roles = site_problems.problem(seed)
    found = searched(experiment, dataset, "evidence", device, whole=False)["evidence"]
    role_of = dict(zip((each.name for each in dataset.schema.columns), roles, strict=True))
    return {
        each.symmetry: (role_of[each.symmetry], "shortcut" if each.shortcut else each.verdict)
        for each in map(Judged.model_validate, found)
    }


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._ledger = options, Ledger.of(options)

    def _runs(self, example: str, **settings: Any) -> list[Measures]:
        options = self._options
        runs = (
            self._ledger.entry(
                f"{example}/{settings}/{seed}", partial(ran, example, seed, options.device, **settings)
            )
            for seed in options.seeds
        )
        return [run for run in runs if run]

    def regressions(self) -> Iterator[Sequence[str]]:
        yield "Example 1", "Closed form", "Measured"
        rngs = [np.random.default_rng(seed) for seed in self._options.seeds]
        variances = regressions.TRAINING_VARIANCES
        for variance in variances:
            drawn = [regressions.sampled(variance, rng) for rng in rngs]
            for columns, closed_form in regressions.CLOSED_FORMS.items():
                title = f"On {' and '.join(f'X{at + 1}' for at in columns)}, variance {variance:g}"
                yield (
                    title,
                    _pair([closed_form(variance)]),
                    _pair([each.regression(columns) for each in drawn]),
                )
        *_, exact = irm_path([*map(Moments.of_example_one, variances)], regressions.WEIGHTS)
        yield "IRMv1, variances 10 and 20, exact moments", "1, 0", _pair([exact])
        for pair, examples in ((variances, LARGE_SAMPLE), ((0.01, 1.0), regressions.EXAMPLES)):
            samples = ([regressions.sampled(variance, rng, examples) for variance in pair] for rng in rngs)
            found = [[*irm_path(each, regressions.WEIGHTS)][-1] for each in samples]
            yield (
                f"IRMv1, variances {pair[0]:g} and {pair[1]:g}, {examples:,} examples each",
                "1, 0",
                _pair(found),
            )

    def published(self) -> Iterator[Sequence[str]]:
        yield "Colored MNIST", "Runs", "Training, %", "Test, %", "Published"
        for name, published in PUBLISHED_DIGITS.items():
            if runs := self._runs(f"colored-mnist-{name}"):
                measures = [run["methods"]["irm" if name == "irm" else "erm"] for run in runs]
                title = load_experiment(f"example:colored-mnist-{name}").name.partition(": ")[2]
                yield (
                    title,
                    str(len(runs)),
                    percents(measures, "train"),
                    percents(measures, "test"),
                    published,
                )

    def search(self) -> Iterator[Sequence[str]]:
        yield "Task", "Just the true shortcuts", "Test", "Pooled training", "Seconds"
        for task in self._options.tasks:
            if runs := self._runs(task):
                right = sum(tuple(run["shortcuts"]) == TRUTH[task] for run in runs)
                measures = (
                    _test([run["methods"][each] for run in runs], runs[0]) for each in ("search", "erm")
                )
                yield (
                    task,
                    f"{right} of {len(runs)}",
                    *measures,
                    f"{statistics.median(run['seconds'] for run in runs):.0f}",
                )

    def problems(self) -> Iterator[Sequence[str]]:
        yield "Columns of generated tables", *READINGS
        tallies = {role: Counter[str]() for role in site_problems.ROLES}
        for seed in range(self._options.first_problem, self._options.first_problem + self._options.problems):
            for role, reading in self._ledger.entry(
                f"sites/{seed}", partial(judged, seed, self._options.device)
            ).values():
                tallies[role][reading] += 1
        for role, counts in tallies.items():
            yield role, *(str(counts[each]) for each in READINGS)

    def methods(self) -> Iterator[Sequence[str]]:
        """Each weight is trained once, and each rule then takes its pick of the same fits."""
        yield "colored-mnist, learnt features, test, %", "Runs", *RULES
        for name in self._options.methods:
            by_weight = [
                self._runs(
                    "colored-mnist", search=False, methods=[name], features="learnt", penalty_weights=[weight]
                )
                for weight in METHODS[name].weights
            ]
            if by_seed := [[run["methods"][name] for run in runs] for runs in zip(*by_weight, strict=False)]:
                picks = ([min(fits, key=rule) for fits in by_seed] for rule in RULES.values())
                yield TITLES[name], str(len(by_seed)), *(percents(each, "test") for each in picks)

    def features(self) -> Iterator[Sequence[str]]:
        """Each kind of features chooses its weight by invariance, and the default then chooses among them."""
        yield "Task", "Method", "Runs", *get_args(Features), "auto"
        for task, name in product(self._options.tasks, self._options.methods):
            if not METHODS[name].penalty:
                continue
            runs = {
                each: self._runs(task, search=False, methods=[name], features=each)
                for each in FEATURES.get(task, ("learnt", "frozen"))
            }
            if not all(runs.values()):
                continue
            fits = {each: [run["methods"][name] for run in own] for each, own in runs.items()}
            picks = [min(each, key=RULES["By invariance"]) for each in zip(*fits.values(), strict=False)]
            columns = (*map(fits.get, get_args(Features)), picks)
            cells = (_test(each, runs["learnt"][0]) if each else "" for each in columns)
            yield task, TITLES[name], str(len(picks)), *cells

    def chain(self) -> Iterator[Sequence[str]]:
        yield "Setting", *(f"{each}{which}" for each in chain_model.METHODS for which in ("", ", published"))
        requests = (Request(seed, lambda _: None, CancelToken()) for seed in self._options.seeds)
        runs = [
            self._ledger.entry(f"chain/{each.seed}", partial(chain_model.errors, each)) for each in requests
        ]
        for setting, published in PUBLISHED_CHAIN.items() if any(runs) else ():
            means = (
                np.mean([run[setting][each] for run in runs if run], axis=0) for each in chain_model.METHODS
            )
            ours = (
                " / ".join(
                    f"{error:.{4 if error < 0.1 else 3}f}".lstrip("0") if error else "0" for error in each
                )
                for each in means
            )
            yield setting, *(cell for pair in zip(ours, published, strict=True) for cell in pair)


def _pair(values: Sequence[Any]) -> str:
    means, spreads = np.mean(values, axis=0), np.std(values, axis=0)
    return ", ".join(
        f"{mean:z.3f}" + f" ± {spread:.3f}" * bool(spread)
        for mean, spread in zip(means, spreads, strict=True)
    )


def _test(measures: Sequence[Measures], run: Measures) -> str:
    if not run["numeric"]:
        return f"{percents(measures, 'test')}%"
    return f"error {statistics.mean(each['test'] for each in measures):.2f}"


def main() -> None:
    parts = ("regressions", "published", "search", "problems", "methods", "features", "chain")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument(
        "--tasks", nargs="+", default=list(TRUTH), choices=list(TRUTH), help="for search and features"
    )
    weighted = [name for name, each in METHODS.items() if each.weights]
    parser.add_argument("--methods", nargs="+", default=weighted, choices=weighted)
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    parser.add_argument("--problems", type=int, default=60, help="how many generated tables")
    parser.add_argument("--first-problem", type=int, default=FIRST_FRESH_PROBLEM)
    parser.add_argument("--device", type=choose_device, default="auto")
    Ledger.add_options(parser)
    benchmark = Benchmark(options := parser.parse_args())
    for part in options.parts:
        for position, cells in enumerate(getattr(benchmark, part)()):
            print_row(cells, heading=position == 0)
        print()


if __name__ == "__main__":
    main()
