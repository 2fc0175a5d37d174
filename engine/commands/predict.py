"""`asymmetry predict`"""

import csv
import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.data.load import load_new
from asymmetry.engine.export.sheet import as_text
from asymmetry.engine.models.invariant import InvariantModel
from asymmetry.engine.predict import amounts, load_model, probabilities
from asymmetry.engine.results.hdf5 import read_result


def main(options: Namespace) -> int:
    result = read_result(options.result)
    model = load_model(result, device=options.device, allow_code=options.allow_code)
    data = load_new(options.data, model.model_class.schema, result.experiment.data)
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
    schema = model.model_class.schema
    if schema.amount:
        decimals = max(0, 5 - math.floor(math.log10(schema.amount.scale)))
        return ["label"], ([f"{value:z.{decimals}f}"] for value in amounts(model, x).tolist())
    labels = [as_text(name) for name in schema.classes]
    rows = (
        [labels[row.argmax()], *(f"{value:.6f}" for value in row.tolist())] for row in probabilities(model, x)
    )
    return ["label", *(f"p({name})" for name in schema.classes)], rows
