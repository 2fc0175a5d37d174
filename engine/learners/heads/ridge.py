"""Ridge regression in closed form, for every fold at once."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.core.device import batch_factor
from asymmetry.engine.learners.gram import eigenpairs

PENALTIES = tuple(10 ** (power / 2) for power in range(-7, 4))
"""Beside a mean squared length of 1 for a row of features."""
SAMPLE = slice(400)
"""The rows that the penalty is chosen on."""
ROWS_AT_ONCE, BLOCK = 8192, 256
Rows = Callable[[Tensor | slice], Tensor]
ROUNDING, LEAST_PENALTY = 1e-5, 1e-6
"""The products are summed in single precision. A share of the diagonal, and a penalty for each row, keep
their matrix positive all the same. Rounding adds up most where few rows differ."""
INTERCEPT = 10.0
"""A constant feature so large that it goes unpenalised."""


class LinearHead(nn.Module):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight.contiguous())
        self.register_buffer("bias", bias)

    def forward(self, features: Tensor) -> Tensor:
        # With few outputs, a product is several times as fast this way round.
        return (self.weight.T.contiguous() @ features.T).T + self.bias


def ridge_heads(
    x: Tensor, y: Tensor, folds: Tensor, count: int, cancel: CancelToken, *, intercept: bool = True
) -> list[nn.Module]:
    """A head without each of `count` folds, and last one from all rows. `y` has a column for each output."""
    centre = x.mean(dim=0) * intercept
    squares = torch.stack([(part - centre).square_().sum(dim=0) for part in torch.split(x, 256)])
    spread = (squares.sum(dim=0) / len(x)).sqrt()
    # A feature that hardly varies must not be blown up to the size of the others.
    scale = spread + 0.1 * spread.mean() + 1e-6
    scale = scale * (spread / scale).norm().clamp(min=1e-3)

    def rows(chosen: Tensor | slice) -> Tensor:
        return nn.functional.pad((x[chosen] - centre).div_(scale), (0, 1), value=INTERCEPT * intercept)

    solve = _solved_by_rows if len(x) <= x.shape[1] else _solved_by_features
    solutions = solve(rows, y.double(), folds, count, cancel)
    weights = [each[:-1] / scale[:, None] for each in solutions]
    return [
        LinearHead(weight, INTERCEPT * intercept * each[-1] - centre @ weight)
        for weight, each in zip(weights, solutions, strict=True)
    ]


def _solved_by_rows(rows: Rows, y: Tensor, folds: Tensor, count: int, cancel: CancelToken) -> list[Tensor]:
    design = rows(slice(None))
    kernel = _kernel(design)
    kernel.diagonal().add_(_best_penalty(*eigenpairs(kernel[SAMPLE, SAMPLE]), y, folds))
    cancel.check()
    inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel))
    whole = inverse @ y

    def without(left_out: Tensor) -> Tensor:
        """Leaving rows out is a small correction to the solution from all of them."""
        own: Tensor = inverse[left_out]
        return whole - own.T @ _solved(own[:, left_out], whole[left_out])

    mixes = torch.cat([without(folds == fold) for fold in range(count + 1)], dim=1)
    weights = (mixes.T.float().contiguous() @ design[:, :-1]).T
    return list(torch.cat([weights, (design[:, -1:].T.double() @ mixes).float()]).chunk(count + 1, dim=1))


def _solved_by_features(
    rows: Rows, y: Tensor, folds: Tensor, count: int, cancel: CancelToken
) -> list[Tensor]:
    size = (sample := rows(SAMPLE)).shape[1]
    squares = torch.zeros(count + 1, size, size, device=y.device)
    crosses = y.new_zeros(count + 1, size, y.shape[1])
    for fold in range(count):
        for some in torch.split((folds == fold).nonzero()[:, 0], ROWS_AT_ONCE):
            cancel.check()
            design = rows(some)
            squares[fold] += _gram(design.T)
            crosses[fold] += (y[some].T.float().contiguous() @ design).T
    total = y.new_full((size,), _best_penalty(*_spectrum(sample), y, folds)).diag()
    for each in squares[:-1]:
        total += each
    total.diagonal().mul_(1 + ROUNDING)
    solutions = []
    for own_squares, own_crosses in zip(squares, crosses, strict=True):
        cancel.check()
        others = own_squares.double().neg_().add_(total)
        solutions.append(_solved(others, crosses.sum(dim=0) - own_crosses).float())
    return solutions


def _solved(positive: Tensor, targets: Tensor) -> Tensor:
    """The matrix is symmetric, and its transpose is already laid out as LAPACK wants it."""
    lower = torch.linalg.cholesky(positive.mT)
    halfway = torch.linalg.solve_triangular(lower, targets, upper=False)
    solution: Tensor = torch.linalg.solve_triangular(lower.mT, halfway, upper=True)
    return solution


def _gram(x: Tensor) -> Tensor:
    """x @ x.T. It is symmetric, so only the blocks on one side of the diagonal are multiplied."""
    gram = x.new_empty(len(x), len(x))
    for start in range(0, len(x), step := BLOCK * batch_factor(x.device)):
        gram[start : start + step, start:] = block = x[start : start + step] @ x[start:].T
        gram[start:, start : start + step] = block.T
    return gram


def _kernel(design: Tensor) -> Tensor:
    """The intercept's share is added in double precision, or it would drown the rest."""
    return _gram(design[:, :-1]).double() + design[:, -1:].double() * design[:, -1].double()


def _spectrum(design: Tensor) -> tuple[Tensor, Tensor]:
    """The eigenpairs of its kernel. Few features give as few of them, at a fraction of the cost."""
    if 2 * design.shape[1] > len(design):
        return eigenpairs(_kernel(design))
    vectors, roots, _ = torch.linalg.svd(design.double(), full_matrices=False)
    return roots.square(), vectors


def _best_penalty(values: Tensor, vectors: Tensor, y: Tensor, folds: Tensor) -> float:
    """By the error of cross-validation, which the sample's eigenpairs give for every penalty."""
    least, y, folds = LEAST_PENALTY * len(y), y[SAMPLE], folds[SAMPLE]
    values, rotated = values.clamp(min=0), vectors.T @ y
    fitted_shares = values / (values + values.new_tensor(PENALTIES)[:, None, None])
    errors = values.new_zeros(len(PENALTIES))
    for fold in sorted(set(folds.tolist())):
        part = vectors[own := folds == fold]
        weighted, identity = part * fitted_shares, part.new_ones(len(part)).diag()
        residuals = torch.linalg.solve(identity - weighted @ part.T, y[own] - weighted @ rotated)
        errors += residuals.square().sum(dim=(1, 2))
    return max(least, PENALTIES[int(errors.argmin())])
