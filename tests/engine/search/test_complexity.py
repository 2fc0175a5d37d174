import math
from itertools import product

import numpy as np
import pytest
import torch

from asymmetry.engine.api import CancelToken, Context
from asymmetry.engine.data.schema import Column, Schema
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.learners.networks.fit import Fit
from asymmetry.engine.learners.networks.loop import Schedule
from asymmetry.engine.learners.space import HypothesisSpace
from asymmetry.engine.search.published import best_nll
from asymmetry.engine.stats.complexity import estimate_complexity, more_invariant_hypotheses
from samples import bound, kind_of, swap


def best_log_likelihood(counts):
    return sum(count * math.log(count / sum(counts)) for count in counts if count)


def multinomial_complexity(examples, classes):
    """The exact NML complexity of one equivalence class."""
    tallies = (counts for counts in product(range(examples + 1), repeat=classes) if sum(counts) == examples)
    ways = lambda counts: math.factorial(examples) / math.prod(map(math.factorial, counts))  # noqa: E731
    return math.log(sum(ways(counts) * math.exp(best_log_likelihood(counts)) for counts in tallies))


def counting_nll(cells, labels, classes):
    return -sum(
        best_log_likelihood(np.bincount(labels[cells == cell], minlength=classes)) for cell in set(cells)
    )


@pytest.mark.parametrize("classes", [2, 3])
def test_over_all_label_sets_the_estimate_is_exact(classes):
    cells = np.array([0, 0, 0, 1, 1, 2])
    nlls = [counting_nll(cells, np.array(labels), classes) for labels in product(range(classes), repeat=6)]
    exact = sum(multinomial_complexity(size, classes) for size in (3, 2, 1))
    assert estimate_complexity(nlls, 6, classes) == pytest.approx(exact)


def test_few_draws_are_biased_low_and_many_converge():
    cells, rng = np.repeat([0, 1, 2], 5), np.random.default_rng(0)
    nlls = [counting_nll(cells, rng.integers(3, size=15), 3) for _ in range(4000)]
    exact = 3 * multinomial_complexity(5, 3)
    assert estimate_complexity(nlls, 15, 3) == pytest.approx(exact, rel=0.06)
    assert np.mean([estimate_complexity([nll], 15, 3) for nll in nlls]) < 0.9 * exact


def test_it_is_never_negative_whatever_the_number_of_labels():
    assert estimate_complexity([1000 * math.log(10) + 50], 1000, 10) == 0


def test_r_counts_the_more_invariant_classes():
    assert [more_invariant_hypotheses(edges) for edges in range(4)] == [0, 1, 3, 7]


@pytest.mark.parametrize(("edges", "cell_sizes"), [((), [5]), (("ab",), [3, 2])])
def test_trained_networks_reach_the_exact_complexity_of_a_discrete_table(edges, cell_sizes):
    """Two kinds of row that a swap makes equivalent, fitted to every possible set of labels."""
    columns = tuple(Column(name=name, type="category", levels=(0, 1)) for name in "ab")
    schema = Schema(kind="table", shape=(2,), classes=("no", "yes"), columns=columns, vocabulary=("u", "v"))
    symmetries = bound(schema, kind_of(**swap("a", "b")))
    hypothesis = HypothesisSpace(symmetries, Context(schema), width=16).of(edges)
    x, labels = torch.tensor([[0.0, 1]] * 3 + [[1.0, 0]] * 2), torch.tensor(list(product([0, 1], repeat=5)))
    fit = Fit(hypothesis, Labelled(x, labels[0]), Schedule(60, 5, 0.03), seed=0, other_labels=labels[1:])
    list(fit.train(CancelToken()))
    nlls = list(map(best_nll, fit.logits(x, CancelToken()), labels))
    exact = sum(multinomial_complexity(size, 2) for size in cell_sizes)
    assert estimate_complexity(nlls, 5, 2) == pytest.approx(exact, rel=0.03)
