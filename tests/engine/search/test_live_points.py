"""What a run reports while it fits: often, truthfully, and without changing what it chooses."""

from dataclasses import replace

import numpy as np
import pytest

from asymmetry.engine.api import CancelToken, Run
from asymmetry.engine.learners.features import featurizer
from asymmetry.engine.learners.networks import loop
from asymmetry.engine.report import published
from asymmetry.engine.report.scores import Scoreboard
from asymmetry.engine.runs import assessing
from asymmetry.engine.spec.events import Finished, FitStarted, HypothesisScored, Judged, Point
from asymmetry.engine.training import meter
from samples import pairs_dataset, pairs_experiment

LEARNERS = {
    "trees": {"search": {}, "training": {}},
    "network": {"search": {}, "training": {"steps": 24}},
    "published": {"search": {"score": "published", "steps": 24}, "training": {"steps": 24}},
}


def choices(result):
    scores = [(each.edges, each.score) for each in result.all(HypothesisScored)]
    return scores, result.finished.depends, {name: each.tobytes() for name, each in result.weights.items()}


@pytest.mark.parametrize("learner", LEARNERS)
def test_neither_the_pace_of_the_points_nor_the_test_set_changes_a_choice(learner, monkeypatch):
    experiment, data = pairs_experiment(**LEARNERS[learner]), pairs_dataset(120)
    monkeypatch.setattr(featurizer, "CHEAP_AT_ONCE", 20)
    monkeypatch.setattr(meter, "SECONDS_BETWEEN_REPORTS", 1e9)
    usual = Run(experiment, dataset=replace(data, test=pairs_dataset(40).train), save=False).finish()
    for module in (loop, meter):  # As if each step took long.
        monkeypatch.setattr(module, "SECONDS_BETWEEN_REPORTS", -1)
    wrong = replace(data.train, y=1 - data.train.y).take(np.arange(30))
    slow = Run(experiment, dataset=replace(data, test=wrong), save=False).finish()
    assert choices(slow) == choices(usual)
    assert len(slow.all(Point)) > 1.3 * len(usual.all(Point))

    for scored in slow.all(HypothesisScored):
        points = [each for each in slow.all(Point) if each.fit == scored.fit]
        steps, last = [each.step for each in points], points[-1]
        assert steps == sorted(set(steps)) and scored.uncertainty > 0
        assert (last.score, last.train, last.held_out) == (scored.score, scored.train, scored.held_out)
        assert all(None not in (each.score, each.train, each.held_out) for each in points)


def test_a_slow_run_draws_while_it_solves_and_ends_its_measuring_on_the_test_accuracy(monkeypatch):
    monkeypatch.setattr(meter, "SECONDS_BETWEEN_REPORTS", -1)
    data = replace(pairs_dataset(600), test=pairs_dataset(90).train)
    with monkeypatch.context() as few:
        few.setattr(assessing, "views_at_once", lambda *_: 2)
        result = Run(pairs_experiment(**LEARNERS["trees"]), dataset=data, save=False).finish()
    by_role = {
        fit.role: [each for each in result.all(Point) if each.fit == fit.fit]
        for fit in result.all(FitStarted)
    }
    # A table's features come at once, so the points past its last quick fit are those of the solving.
    steps = [each.step for each in by_role["baseline"]]
    assert len([each for each in steps if 200 < each < 600]) > 3 and steps == sorted(set(steps))
    end = result.finished
    for role, accuracy in (("test", end.accuracy), ("baseline test", end.baseline_accuracy)):
        *early, last = by_role[role]
        assert len(early) > 3 and (last.step, last.held_out, last.train) == (
            90,
            accuracy.test,
            accuracy.train,
        )


def test_a_quicker_run_that_resumes_and_is_stopped_keeps_what_it_added(monkeypatch):
    def stopped_after(verdicts, earlier=None):
        cancel = CancelToken()
        experiment, data = pairs_experiment(**LEARNERS["trees"]), pairs_dataset(120)
        run = Run(experiment, dataset=data, save=False, cancel=cancel, resume=earlier)
        return run.finish(lambda _: len(run.result.all(Judged)) == verdicts and cancel.cancel())

    with monkeypatch.context() as slow:
        slow.setattr(featurizer, "CHEAP_AT_ONCE", 10)
        slow.setattr(meter, "SECONDS_BETWEEN_REPORTS", -1)
        earlier = stopped_after(1)
    later = stopped_after(2, earlier)
    assert len(later.events) < len(earlier.events) and len(later.all(Judged)) == 2


def test_a_hedged_model_is_marked_as_both_hypotheses_and_a_stopped_run_has_no_winner():
    def marks(**end):
        board = Scoreboard(pairs_experiment(), None, [], Finished(seconds=1, **end))
        return [board.mark(edges) for edges in ((), ("ab",), ("ab", "cd"))]

    assert marks(ignored=("cd",)) == ["", "chosen", ""] and marks(stopped=True) == ["", "", ""]
    assert marks(hedged=("cd",)) == ["", "chosen for changed examples", "chosen for usual examples"]


def test_each_published_row_adds_up_and_the_paper_chose_its_lowest():
    for table in published.TABLES.values():
        assert published.table_of([each.experiment for each in table.parts]) is table
        for part in (each for each in table.parts if each.rows):
            assert part.chosen == min(part.rows, key=lambda edges: part.rows[edges][3])
            for edges, (nll, comp, r, score, *_) in part.rows.items():
                assert nll + comp + r == pytest.approx(score, abs=0.01)
                assert edges == tuple(name for name in part.experiment.names if name in edges)
    assert published.table_of([pairs_experiment()]) is None
