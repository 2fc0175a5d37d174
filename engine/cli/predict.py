"""`asymmetry predict`"""

import csv
import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.audit.predictor import amounts, probabilities
from asymmetry.engine.data.load import load_new
from asymmetry.engine.learners.model import InvariantModel
from asymmetry.engine.report.sheet import as_text
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.models import load_model


def main(options: Namespace) -> int:
    result = read_result(options.result)
    model = load_model(result, device=options.device, allow_code=options.allow_code)
    data = load_new(options.data, model.schema, result.experiment.data)
    for note in data.notes:
        print(f"Note: {note}", file=sys.stderr)
    header, rows = _predictions(model, data.x)
    if options.files and data.names:
        header, rows = (
            [*header, "file"],
            ([*row, as_text(name)] for row, name in zip(rows, data.names, strict=True)),
        )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return 0


def _predictions(model: InvariantModel, x: NDArray[Any]) -> tuple[list[str], Iterator[list[str]]]:
    schema = model.schema
    if schema.amount:
        decimals = max(0, 5 - math.floor(math.log10(schema.amount.scale)))
        return ["label"], ([f"{value:z.{decimals}f}"] for value in amounts(model, x).tolist())
    labels = [as_text(name) for name in schema.classes]
    rows = (
        [labels[row.argmax()], *(f"{value:.6f}" for value in row.tolist())] for row in probabilities(model, x)
    )
    return ["label", *(f"p({name})" for name in schema.classes)], rows
