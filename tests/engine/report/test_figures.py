"""The figures are computed, and agree with what can be worked out by hand."""

import csv
import io

import numpy as np
import pytest
import torch
from scipy import stats

from asymmetry.engine.cli import main
from asymmetry.engine.core.cancel import Cancelled, CancelToken
from asymmetry.engine.report.figure import Request
from asymmetry.engine.report.irm_figures import chain_model, ellipsoids, penalties, regressions
from asymmetry.engine.report.irm_figures.catalogue import compute
from asymmetry.engine.report.irm_figures.moments import Moments
from asymmetry.engine.stats.subsets import residual_p_value

REQUEST = Request(0, lambda _: None, CancelToken())


@pytest.mark.parametrize("variance", [0.5, 10, 20])
def test_the_regressions_of_example_one_have_their_closed_forms(variance):
    drawn = regressions.sampled(variance, np.random.default_rng(0))
    for columns, closed_form in regressions.CLOSED_FORMS.items():
        assert Moments.of_example_one(variance).regression(columns) == pytest.approx(closed_form(variance))
        assert drawn.regression(columns) == pytest.approx(closed_form(variance), abs=0.03)


def test_irm_goes_from_the_pooled_regression_to_the_cause():
    first, second = compute("regressions", REQUEST).panels[-1].series
    assert (first.y[0], second.y[0]) == pytest.approx((1 / 16, 15 / 16), abs=0.01)
    assert (first.y[-1], second.y[-1]) == pytest.approx((1, 0), abs=0.005)


def test_only_the_linear_penalty_is_continuous_at_the_invariant_map():
    assert penalties.distance(0) == pytest.approx(0) and penalties.distance(0.01) > 1000
    assert [penalties.linear(c) for c in (0, 0.5, -1)] == pytest.approx([0, 8.5 / 4, 8.5])


def test_the_ellipses_meet_at_zero_and_at_the_cause():
    environments = [Moments.of_example_one(each) for each in (0.5, 3)]
    points = ellipsoids.ellipse(environments[0], ellipsoids.ANGLES).T
    assert [environments[0].slope(each) for each in points] == pytest.approx([0] * len(points), abs=1e-9)
    found = sorted(ellipsoids.intersections(environments).T.tolist())
    assert np.array(found) == pytest.approx(np.array([[0, 0], [1, 0]]), abs=1e-3)


def test_the_gradient_of_the_chain_s_objective_is_that_of_autograd():
    chain, share = chain_model.draw("PES", 0), 0.1
    phi = torch.tensor(np.eye(10) + np.random.default_rng(0).normal(0, 0.1, (10, 10)), requires_grad=True)
    classifier, objective = torch.ones(10, dtype=torch.float64, requires_grad=True), 0
    for x, y in zip(torch.tensor(chain.x), torch.tensor(chain.y), strict=True):
        risk = (x @ phi @ classifier - y).square().mean()
        objective += (
            share * risk
            + (1 - share) * torch.autograd.grad(risk, classifier, create_graph=True)[0].square().mean()
        )
    moments = [Moments.of(x, y) for x, y in zip(chain.x, chain.y, strict=True)]
    xx, xy = np.array([each.xx for each in moments]), np.array([each.xy for each in moments])
    assert chain_model.irm_gradient(phi.detach().numpy(), xx, xy, share) == pytest.approx(
        torch.autograd.grad(objective, phi)[0].numpy()
    )


def test_erm_on_the_chain_has_its_closed_form_however_it_is_scrambled():
    plain, scrambled = (chain_model.draw(each, 0) for each in ("FEU", "FES"))
    noise = np.mean(np.square(chain_model.ENVIRONMENTS))
    assert plain.errors(chain_model.erm(plain)) == pytest.approx([(noise / (noise + 1)) ** 2] * 2, abs=0.03)
    assert scrambled.errors(chain_model.erm(scrambled)) == pytest.approx(plain.errors(chain_model.erm(plain)))


def test_the_residuals_p_value_is_scipy_s_with_bonferroni_s_correction():
    rng, places = np.random.default_rng(0), np.arange(200) % 2
    residuals = rng.normal(size=200) + 0.5 * places
    welch = stats.ttest_ind(residuals[places == 0], residuals[places == 1], equal_var=False).pvalue
    assert residual_p_value(residuals, places, 2) == pytest.approx(4 * welch)


def test_the_chain_can_be_stopped():
    cancel = CancelToken()
    with pytest.raises(Cancelled):
        compute("chain", Request(0, lambda _: cancel.cancel(), cancel))


def test_the_command_prints_a_figure_s_points(capsys):
    assert main(["figure", "penalties"]) == 0
    rows = [row for row in csv.DictReader(io.StringIO(capsys.readouterr().out)) if row["series"] == "linear"]
    assert (rows[0]["x"], rows[0]["y"], len(rows)) == ("-1", "8.5", 401)
