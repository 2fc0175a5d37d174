"""`asymmetry inspect`"""

import json
from argparse import Namespace
from pathlib import Path

from asymmetry.engine.data.describe import describe, describe_text
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.examples.catalogue import PREFIX, load_experiment
from asymmetry.engine.runs.sources import dataset_of
from asymmetry.engine.spec.experiment import Experiment


def main(options: Namespace) -> int:
    if options.data.startswith(PREFIX) or options.data.lower().endswith(".toml"):
        experiment = load_experiment(options.data)
    else:
        experiment = Experiment(data=DataSpec(path=Path(options.data)))
    given = {key: value for key in ("label", "kind") if (value := getattr(options, key))}
    dataset = dataset_of(experiment.model_copy(update={"data": experiment.data.model_copy(update=given)}))
    print(json.dumps(describe(dataset)) if options.json else describe_text(dataset))
    return 0
