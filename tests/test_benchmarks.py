"""The accuracy benchmark's problems are what they claim to be, and its report adds up."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from asymmetry.engine.api import Context
from asymmetry.engine.symmetries.kind import bind
from samples import table_of


@pytest.fixture
def benchmark_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module


def test_each_symmetry_of_a_problem_moves_its_own_columns_alone(benchmark_module):
    for problem in map(benchmark_module("problems").problem, range(10)):
        x = torch.as_tensor(problem.dataset.train.x)
        assert 2 <= len(problem.roles) <= 8 and 200 <= len(x) <= 20_000
        symmetries = bind(problem.experiment.symmetry, Context(problem.dataset.schema)).values()
        moved = [(each.sample(x, torch.Generator()) != x).any(dim=0).numpy() for each in symmetries]
        assert (np.sum(moved, axis=0) == 1).all()


def test_planted_labels_follow_the_change_only_where_they_are_said_to(benchmark_module, monkeypatch):
    planted, rng = benchmark_module("planted"), np.random.default_rng(0)
    whole = table_of(rng.normal(size=(1000, 8)), rng.integers(2, size=1000))
    monkeypatch.setattr(planted, "_whole", lambda _: whole)
    seen = set()
    for case in (planted.case("made up", number) for number in range(30)):
        for name, role in case.roles.items():
            labels, states = case.dataset.train.labels, case.states[name]
            pure = sum(len(set(states[labels == each])) == 1 for each in set(labels))
            if len(labels) > 200:
                assert pure == {planted.ALL: 4, planted.ONE: 2}.get(role, 0)
                seen.add(role)
    assert len(seen) == 5


def test_the_report_counts_what_the_ledger_holds(benchmark_module, tmp_path, monkeypatch, capsys):
    entries = {
        "pulses/0/evidence/auto": {
            "edges": ["direction"],
            "unclear": [],
            "test": 1,
            "unshifted": 1,
            "seconds": 3,
        },
        "pulses/1/evidence/auto": {
            "edges": [],
            "unclear": ["gain"],
            "test": 0.5,
            "unshifted": 1,
            "seconds": 5,
        },
        "pulses/0/true answer": {"test": 1, "unshifted": 1, "seconds": 2},
    }
    (ledger := tmp_path / "ledger").write_text("\n".join(map(json.dumps, entries.items())))
    monkeypatch.setattr(
        sys, "argv", ["accuracy", "--ledger", str(ledger), "--report", "--problems", "0", "--tasks", "pulses"]
    )
    benchmark_module("accuracy").main()
    assert capsys.readouterr().out.splitlines()[2:] == [
        "| pulses | evidence | 1 of 2 (direction wrong × 1, gain unclear × 1) "
        "| 2 | 75.0 ± 35.4 | 100.0 ± 0.0 | 4 |",
        "| pulses | true answer |  | 1 | 100.0 | 100.0 | 2 |",
    ]


def test_each_rule_takes_its_own_pick_of_a_method_s_fits(benchmark_module, tmp_path, monkeypatch, capsys):
    environments = benchmark_module("environments")
    fits = {10: (0.4, 0.01, 0.1), 100: (0.6, 0, 0.6), 10_000: (0.7, 0, 0.65)}
    settings = {"search": False, "methods": ["irm"], "features": "learnt"}
    entries = {
        f"colored-mnist/{settings | {'penalty_weights': [weight]}}/0": {
            "methods": {
                "irm": {"criterion": loss + environments.CHARGE * shift, "shift": shift, "test": test}
            }
        }
        for weight, (loss, shift, test) in fits.items()
    }
    (ledger := tmp_path / "ledger").write_text("\n".join(map(json.dumps, entries.items())))
    monkeypatch.setattr(
        sys, "argv", ["environments", "--ledger", str(ledger), "--report", "--parts", "methods"]
    )
    environments.main()
    assert capsys.readouterr().out.splitlines()[2] == "| IRMv1 | 1 | 60.0 | 10.0 | 65.0 |"
