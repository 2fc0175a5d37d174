"""aeon's MiniRocket, in an environment of its own, since aeon needs an older numpy than ours.

Each line of input names a file with x, y, tests and seed. Each line of output has the accuracies and seconds.
"""

import json
import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

for channels in (1, 2):  # Compiling is not timed.
    warm_up = np.random.default_rng(0).normal(size=(8, channels, 20)).astype(np.float32)
    MiniRocketClassifier(n_jobs=-1).fit(warm_up, np.arange(8) % 2).predict(warm_up)

for line in sys.stdin:
    task, began = np.load(line.strip()), time.perf_counter()
    model = MiniRocketClassifier(random_state=int(task["seed"]), n_jobs=-1).fit(task["x"], task["y"])
    accuracies = [float((model.predict(each) == task["labels"]).mean()) for each in task["tests"]]
    print(json.dumps({"accuracies": accuracies, "seconds": time.perf_counter() - began}), flush=True)
