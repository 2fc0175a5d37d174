"""A model to audit, trained on the spot."""

import torch
from torch import nn

from asymmetry.engine.core.cancel import CancelToken
from asymmetry.engine.data.tensors import as_float
from asymmetry.engine.examples import signs
from asymmetry.engine.examples.order import Order

STEPS, BATCH, WIDTH = 300, 32, 8
OWN_SEED = 2**31
"""Beyond any experiment's, so that it is never audited on its training data."""


def usual_network(cancel: CancelToken) -> nn.Module:
    """Trained on the road signs as most tutorials would have it: with a random mirror, and nothing else."""
    train = signs.generate(Order(frozenset(), None, OWN_SEED, lambda *_: None, cancel)).train
    x, y = as_float(torch.as_tensor(train.x)), torch.as_tensor(train.labels)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(0)
        network = nn.Sequential(
            nn.Conv2d(3, WIDTH, 5, stride=2),
            nn.ReLU(),
            nn.Conv2d(WIDTH, 2 * WIDTH, 3, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.LazyLinear(len(signs.CLASSES)),
        )
        network(x[:1])
        optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
        for rows in torch.randint(len(x), (STEPS, BATCH)):
            cancel.check()
            batch = torch.where(torch.rand(BATCH, 1, 1, 1) < 0.5, x[rows].flip(3), x[rows])
            optimiser.zero_grad()
            torch.autograd.backward(nn.functional.cross_entropy(network(batch), y[rows]))
            optimiser.step()
    return network.eval()
