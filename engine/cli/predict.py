"""`asymmetry predict`"""

import csv
import math
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from asymmetry.engine.audit.predictor import amounts, probabilities
from asymmetry.engine.data.dataset import Origins
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.report.sheet import as_text
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.models import load_model
from asymmetry.engine.results.threshold import with_threshold


def main(options: Namespace) -> int:
    result = with_threshold(read_result(options.result), options.threshold)
    model = load_model(result, device=options.device, allow_code=options.allow_code)
    data = load_new(options.data, model.schema, result.experiment.data)
    for note in data.notes:
        print(f"Note: {note}", file=sys.stderr)
    schema = model.schema
    outputs = amounts(model, data.x) if schema.amount else probabilities(model, data.x)
    outputs, origins = data.answered(outputs, schema)
    header, rows = _predictions(schema, outputs)
    if origins:
        titles, places = _places(schema, outputs, origins)
        header, rows = [*header, *titles], ([*row, *place] for row, place in zip(rows, places, strict=True))
    if options.files and (names := origins.names() if origins else data.names):
        header, rows = (
            [*header, "file"],
            ([*row, as_text(name)] for row, name in zip(rows, names, strict=True)),
        )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
    return 0


def _predictions(schema: Schema, outputs: NDArray[Any]) -> tuple[list[str], Iterator[list[str]]]:
    if schema.amount:
        decimals = max(0, 5 - math.floor(math.log10(schema.amount.scale)))
        return ["label"], ([f"{value:z.{decimals}f}"] for value in outputs.tolist())
    labels = [as_text(name) for name in schema.classes]
    rows = (
        [labels[at], *(f"{value:.6f}" for value in row.tolist())]
        for at, row in zip(schema.named(outputs), outputs, strict=True)
    )
    return ["label", *(f"p({name})" for name in schema.classes)], rows


def _places(schema: Schema, outputs: NDArray[Any], origins: Origins) -> tuple[list[str], Iterator[list[str]]]:
    """Each example's recording. A window also gets its start, and the answer for its whole recording."""
    names = [as_text(name) for name in origins.recordings]
    if origins.starts is None:
        return ["recording"], ([names[at]] for at in origins.of)
    whole = [row[0] for row in _predictions(schema, origins.means(outputs))[1]]
    rows = (
        [names[at], f"{start:.10g}", whole[at]] for at, start in zip(origins.of, origins.starts, strict=True)
    )
    return ["recording", "start", "recording_label"], rows
