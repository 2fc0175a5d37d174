"""The engine, which imports no Qt. Its public names are those of `asymmetry.engine.api`."""

import os

# Read once, when torch loads. With OpenMP's default, threads spin while they wait for each other, and one
# other busy program on a two-core machine makes training 10 to 25 times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "4000")
