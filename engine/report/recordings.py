"""What a model says of whole recordings, from all their windows."""

from typing import Any

import numpy as np

from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results.card import answer_text
from asymmetry.engine.results.phrases import percent
from asymmetry.engine.results.scored import Scored


def recordings_json(scored: Scored) -> list[dict[str, Any]]:
    """Empty unless the examples are windows."""
    if (origins := scored.origins) is None or (predicted := scored.by_recording) is None:
        return []
    schema, shares = scored.schema, scored.probabilities
    sure = [None] * len(predicted) if shares is None else origins.means(shares).max(axis=1).tolist()
    return [
        {
            "recording": name,
            "predicted": answer if schema.amount else schema.classes[answer],
            "confidence": confidence,
            "windows": windows,
        }
        for name, answer, confidence, windows in zip(
            origins.recordings, predicted.tolist(), sure, np.bincount(origins.of).tolist(), strict=True
        )
    ]


def recording_sheet(scored: Scored, most: int) -> Sheet:
    every, numeric = recordings_json(scored), scored.schema.amount is not None
    rows = [
        [
            each["recording"],
            answer_text(scored.schema, each["predicted"]) if numeric else each["predicted"],
            *([] if numeric else [percent(each["confidence"])]),
            f"{each['windows']:,}",
        ]
        for each in every[:most]
    ]
    title = "Whole recordings" + f": the first {most}; --json has all" * (len(every) > most)
    return Sheet(title, ["Recording", "Predicted", *["Confidence"] * (not numeric), "Windows"], rows)
