"""`asymmetry predict`"""

import csv
import re
import sys
from argparse import Namespace

from asymmetry.engine.data.load import load_new
from asymmetry.engine.predict import load_model, probabilities
from asymmetry.engine.results.hdf5 import read_result

PLAIN_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]")


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a label such as =1+1."""
    return (
        f"'{cell}"
        if cell.startswith(("=", "+", "-", "@", "\t", "\r")) and not PLAIN_NUMBER.fullmatch(cell)
        else cell
    )


def main(options: Namespace) -> int:
    result = read_result(options.result)
    model = load_model(result, device=options.device, allow_code=options.allow_code)
    schema = model.model_class.schema
    data = load_new(options.data, schema, result.experiment.data)
    for note in data.notes:
        print(f"Note: {note}", file=sys.stderr)
    predicted = probabilities(model, data.x)
    names = data.names if options.files else None
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["label", *(f"p({name})" for name in schema.classes), *(["file"] if names else [])])
    labels = [as_text(name) for name in schema.classes]
    for position, row in enumerate(predicted):
        file = [as_text(names[position])] if names else []
        writer.writerow([labels[row.argmax()], *(f"{value:.6f}" for value in row.tolist()), *file])
    return 0
