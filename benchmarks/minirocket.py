"""aeon's MiniRocket, in an environment of its own, since aeon needs an older numpy than ours.

Each line of input names a file with x, y, tests and seed. Each line of output has the accuracies and seconds.
"""

import json
import sys
import time

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

compiled = set()
for line in sys.stdin:
    task = dict(np.load(line.strip()))
    # The first task with one channel, and the first with many, run twice, so that compiling is not timed.
    kind = task["x"].shape[1] > 1, task["x"].dtype
    for _ in range(1 if kind in compiled else 2):
        began = time.perf_counter()
        model = MiniRocketClassifier(random_state=int(task["seed"]), n_jobs=-1).fit(task["x"], task["y"])
        accuracies = [float((model.predict(each) == task["labels"]).mean()) for each in task["tests"]]
    compiled.add(kind)
    print(json.dumps({"accuracies": accuracies, "seconds": time.perf_counter() - began}), flush=True)
