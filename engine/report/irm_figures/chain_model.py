"""The synthetic experiments of Arjovsky and others: five causes, five effects, and three linear methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import ortho_group

from asymmetry.engine.report.figure import Request
from asymmetry.engine.report.irm_figures.moments import Moments
from asymmetry.engine.stats.arrays import Floats
from asymmetry.engine.stats.subset_rule import LEVEL, in_all, subsets_of
from asymmetry.engine.stats.subsets import residual_p_value

SETTINGS = tuple(seen + noise + mixing for seen in "FP" for noise in "OE" for mixing in "US")
METHODS = ("ERM", "ICP", "IRM")
CAUSES, EXAMPLES, ENVIRONMENTS, CONFOUNDING = 5, 1000, (0.2, 2.0, 5.0), 0.1
RISK_SHARES = (0, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
STEPS, RATE = 100_000, 1e-3


@dataclass(frozen=True)
class Chain:
    x: Floats
    """Environments x examples x inputs."""
    y: Floats
    scrambling: Floats

    def errors(self, weights: Floats) -> tuple[float, float]:
        """The mean squared errors of the causal weights, which should be 1, and of the others."""
        causal, others = np.split(self.scrambling @ weights, 2)
        return float(np.square(causal - 1).mean()), float(np.square(others).mean())


def draw(setting: str, seed: int) -> Chain:
    """F or P: no hidden confounder, or one. O or E: the environment sets the noise of the effects, or that of
    Y. U or S: the inputs as they are, or turned. A seed gives all settings the same noise."""
    rng, scales = np.random.default_rng(seed), np.array(ENVIRONMENTS)[:, None, None]
    to_causes, to_y, to_effects = rng.normal(0, CONFOUNDING, (3, CAUSES, CAUSES)) * ("P" in setting)
    hidden, of_causes, of_y, of_effects = rng.normal(size=(4, len(ENVIRONMENTS), EXAMPLES, CAUSES))
    causes = scales * (hidden @ to_causes + of_causes)
    y = causes + scales * hidden @ to_y + of_y * (scales if "E" in setting else 1)
    effects = y + scales * hidden @ to_effects + of_effects * (1 if "E" in setting else scales)
    scrambling = ortho_group.rvs(2 * CAUSES, random_state=rng) if "S" in setting else np.eye(2 * CAUSES)
    return Chain(np.concatenate([causes, effects], axis=2) @ scrambling, y.sum(axis=2), scrambling)


def erm(chain: Chain) -> Floats:
    return Moments.of(np.concatenate(chain.x), chain.y.ravel()).regression(range(2 * CAUSES))


def icp(chain: Chain) -> Floats:
    x, y, places = np.concatenate(chain.x), chain.y.ravel(), np.repeat(range(len(ENVIRONMENTS)), EXAMPLES)
    pooled = Moments.of(x, y)
    accepted = [
        subset
        for subset in subsets_of(range(2 * CAUSES))
        if residual_p_value(y - x @ pooled.regression(subset), places, len(ENVIRONMENTS)) > LEVEL
    ]
    return pooled.regression(in_all(accepted))


def irm(chains: Sequence[Chain], request: Request, steps: int = STEPS) -> list[Floats]:
    """Learns a square map on the first two environments, for each share of the risk in the objective, and
    keeps the best on the third. All chains and shares take their steps of Adam together."""
    moments = [[Moments.of(x, y) for x, y in zip(each.x[:-1], each.y[:-1], strict=True)] for each in chains]
    xx = np.array([[each.xx for each in own] for own in moments])[:, None]
    xy = np.array([[each.xy for each in own] for own in moments])[:, None]
    maps = np.tile(np.eye(2 * CAUSES), (len(chains), len(RISK_SHARES), 1, 1))
    mean, square, shares = np.zeros_like(maps), np.zeros_like(maps), np.array(RISK_SHARES)[:, None, None]
    for step in range(1, steps + 1):
        if step % 500 == 0:
            request.cancel.check()
            request.progress(step / steps)
        gradient = irm_gradient(maps, xx, xy, shares)
        mean += 0.1 * (gradient - mean)
        square += 0.001 * (gradient * gradient - square)
        maps -= RATE / (1 - 0.9**step) * mean / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return [
        min(candidates, key=lambda weights: np.square(chain.x[-1] @ weights - chain.y[-1]).mean())
        for chain, candidates in zip(chains, maps.sum(axis=3), strict=True)
    ]


def irm_gradient(maps: Floats, xx: Floats, xy: Floats, shares: Floats) -> Floats:
    """Of share x risk + (1 - share) x penalty, summed over the environments. The classifier is all ones, and
    the penalty is the mean square of the risk's gradient by it."""
    by_predictor = 2 * ((xx @ maps.sum(axis=-1)[..., None, :, None])[..., 0] - xy)
    by_classifier = by_predictor @ maps
    bent = 2 * (xx @ (by_classifier @ maps.swapaxes(-1, -2))[..., None]).sum(axis=-3)
    of_penalty = 2 / maps.shape[-1] * (by_predictor.swapaxes(-1, -2) @ by_classifier + bent)
    return np.asarray(shares * by_predictor.sum(axis=-2)[..., None] + (1 - shares) * of_penalty)


def errors(request: Request, steps: int = STEPS) -> dict[str, dict[str, tuple[float, float]]]:
    """By setting and method."""
    chains, found = [draw(setting, request.seed) for setting in SETTINGS], {}
    for setting, chain, invariant in zip(SETTINGS, chains, irm(chains, request, steps), strict=True):
        request.cancel.check()
        found[setting] = dict(
            zip(METHODS, map(chain.errors, (erm(chain), icp(chain), invariant)), strict=True)
        )
    return found
