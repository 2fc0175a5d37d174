"""Cues become suspects: how much a model leans on each, whether that is cause for alarm, and its examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from asymmetry.engine.data.thumbnails import is_picture, shrunk
from asymmetry.engine.stats.arrays import Codes, Floats
from asymmetry.engine.suspects.cue import Cue, Sample
from asymmetry.engine.suspects.record import Alarm, Strip, Suspect, WorstGroup
from asymmetry.engine.suspects.ties import FEWEST_EXCEPTIONS, Tie, by_environment, contingency, lean_on
from asymmetry.engine.symmetries.kind import Kind, free_name, meaning_of
from asymmetry.engine.symmetries.kinds.groups import Groups

MOST_LISTED, STRIP = 8, 6
PERFECT = 0.9
LEANT_ON, AHEAD = 0.15, 0.2
"""The lean from which a cue matters, and the share of the label by which one that stands alone leads."""
NO_EXCEPTIONS = (
    "It cannot be cut out, and hardly an example breaks its tie to the label, so nothing can tell the two "
    "apart. Add examples that break it."
)


@dataclass(frozen=True, eq=False)
class Outputs:
    """A model's, for the examples in these places, none of which it has learnt from."""

    logits: Floats
    places: Codes


@dataclass(frozen=True, eq=False)
class Setting:
    sample: Sample
    classes: tuple[str, ...]
    rows: Codes
    """Where each example of the sample stands in the dataset."""
    observations: int
    """How many of them are independent."""
    files: Sequence[str] = ()
    """In the order of the dataset."""
    environments: Codes | None = None
    environment_names: tuple[str, ...] = ()


def with_symmetries(cues: Sequence[Cue], rows: Codes, present: Sequence[Kind]) -> list[tuple[Cue, Kind]]:
    """Each has a name of its own, or is one of those `present` in the experiment. Of the cues that one
    symmetry removes, the first is kept."""
    names, pairs = {each.name for each in present}, list[tuple[Cue, Kind]]()
    for cue in sorted(cues, key=lambda each: not each.alarm):
        kind = cue.removals[0] if cue.removals else Groups.of("", cue.tie.groups[rows.argsort()])
        if any(meaning_of(kind) == meaning_of(each) for _, each in pairs):
            continue
        same = (each for each in present if meaning_of(each) == meaning_of(kind))
        if (known := next(same, None)) is None:
            known = kind.model_copy(update={"name": free_name(cue.name, names), "depends": "yes"})
        names.add(known.name)
        pairs.append((cue, known))
    return pairs


def ranked(
    pairs: Sequence[tuple[Cue, Kind]], setting: Setting, outputs: Outputs, leans: Mapping[str, float]
) -> tuple[Suspect, ...]:
    """`leans` are those that were measured by taking a cue out. The others are read from the outputs."""
    seen = sorted((cue.tie.overall for cue, _ in pairs if cue.is_seen), reverse=True)
    lonely = sum(seen[1:2]) + AHEAD + 2 / setting.observations**0.5
    if setting.sample.schema.amount:  # One variable of a law is often nearly all that matters.
        lonely = max(lonely, PERFECT)
    if not setting.sample.schema.modality.has_columns:  # And one band, or one look, often is all.
        lonely = np.inf
    judged = []
    for cue, kind in pairs:
        lean = leans.get(kind.name, lean_on(cue.tie, outputs.logits, outputs.places, is_seen=cue.is_seen))
        gaps = {}
        if setting.environments is not None:
            names = setting.environment_names
            found = by_environment(cue.tie, setting.environments, len(names), setting.observations)
            gaps = {names[place]: gap for place, gap in found.items()}
        alarm: Alarm = cue.alarm or (
            "unstable" if gaps else "alone" if cue.is_seen and cue.tie.overall > lonely else ""
        )
        # A stamp is never a cause, so a lean that rests on a few exceptions does not clear it.
        stands = alarm == "meaningless" or (alarm == "stamped" and kind.name not in leans)
        if lean < LEANT_ON and not stands:
            alarm = ""
        judged.append((alarm, lean, gaps, cue, kind))
    judged.sort(key=lambda each: (not each[0], -each[1]))
    return tuple(
        suspect_of(cue, kind, setting, outputs).model_copy(
            update={"alarm": alarm, "lean": lean, "by_environment": gaps}
        )
        for alarm, lean, gaps, cue, kind in judged[:MOST_LISTED]
    )


def suspect_of(cue: Cue, kind: Kind, setting: Setting, outputs: Outputs) -> Suspect:
    tie, classes = cue.tie, setting.classes
    unshown, shown = contingency(tie.shown.astype(np.int64), tie.y, 2)
    sizes, is_other = unshown + shown, np.arange(len(shown)) != tie.label
    is_stuck = isinstance(kind, Groups) and tie.exceptions.sum() < FEWEST_EXCEPTIONS
    return Suspect(
        symmetry=kind,
        subject=cue.subject,
        showing=cue.showing,
        columns=cue.columns,
        label=classes[tie.label],
        shares={classes[at]: shown[at] / sizes[at] for at in np.flatnonzero(sizes)},
        others=shown[is_other].sum() / sizes[is_other].sum(),
        tie=tie.strength,
        lean=lean_on(tie, outputs.logits, outputs.places, is_seen=cue.is_seen),
        before=worst_group(tie, setting, outputs),
        hindrance=NO_EXCEPTIONS * bool(is_stuck),
        strip=None if setting.sample.schema.modality.has_columns else _strip(cue, setting),
        examples=tuple(
            dict.fromkeys(setting.files[row] for row in np.sort(setting.rows[tie.shown]) if setting.files)
        ),
    )


def worst_group(tie: Tie, setting: Setting, outputs: Outputs) -> WorstGroup | None:
    """A tiny group is not taken for the worst on one mistake."""
    if setting.sample.schema.amount:
        return None
    y = tie.y[outputs.places]
    cells = 2 * y + tie.shown[outputs.places]
    sizes, hits = np.bincount(cells), np.bincount(cells, outputs.logits.argmax(axis=1) == y)
    worst = int(np.where(sizes, (hits + 2) / (sizes + 2), np.inf).argmin())
    return WorstGroup(
        label=setting.classes[worst // 2],
        shows=bool(worst % 2),
        examples=sizes[worst],
        accuracy=hits[worst] / sizes[worst],
    )


def _strip(cue: Cue, setting: Setting) -> Strip | None:
    """Clear cases of the class that it goes with, and then of the others, which show that it is no class."""
    tie, sample = cue.tie, setting.sample
    clearest = np.arange(len(tie.y)) if tie.margins is None else np.argsort(-tie.margins, kind="stable")
    showing = clearest[tie.shown[clearest]]
    own, others = showing[tie.y[showing] == tie.label], showing[tie.y[showing] != tie.label][: STRIP // 3]
    if not len(rows := [*own[: STRIP - len(others)], *others]):
        return None
    pictures = np.stack([shrunk(sample.x[row].cpu().numpy(), sample.schema) for row in rows])
    masks = [fitted_to(cue.lit(row) if cue.lit else np.ones((1, 1)), pictures[0]) > 0.5 for row in rows]
    return Strip(
        pictures=pictures, lit=np.stack(masks), labels=tuple(setting.classes[tie.y[at]] for at in rows)
    )


def fitted_to(values: np.ndarray, thumbnail: np.ndarray) -> Floats:
    """A map at the size of a thumbnail, which may show only the first channels of a series."""
    height, width = thumbnail.shape[-2:]
    shown = values if is_picture(thumbnail) else values[:height]
    return np.asarray(Image.fromarray(np.float32(shown)).resize((width, height), Image.Resampling.BOX))
