"""What `discover` finds, as text, as JSON and as an experiment. It imports no torch."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.discovery.finding import Finding
from asymmetry.engine.discovery.sentences import law_of
from asymmetry.engine.results import suspect_words
from asymmetry.engine.spec.experiment import MOST_SYMMETRIES, Experiment
from asymmetry.engine.suspects.record import Suspects
from asymmetry.engine.symmetries.kind import Kind, free_name, meaning_of
from asymmetry.engine.symmetries.kinds.table_values import FreeColumns

NOTHING = "No symmetry was found that the data confirms."


@dataclass(frozen=True)
class Discovery:
    experiment: Experiment
    """The one that was given, with a symmetry of the same name for each finding and each suspect."""
    symmetries: tuple[Finding, ...] = ()
    """The most important first."""
    law: str = ""
    """What the findings in a table come to together, such as "flow is proportional to radius⁴ / length."."""
    notes: tuple[str, ...] = ()
    """What was left out or retyped while reading."""
    suspects: Suspects = field(default_factory=Suspects)
    numeric: bool = False
    """Whether the label is a number."""

    @classmethod
    def of(
        cls,
        given: Experiment,
        schema: Schema,
        findings: Sequence[Finding],
        suspects: Suspects,
        notes: Sequence[str],
    ) -> Self:
        """What the experiment has already keeps the name and the setting that it has there."""
        kinds = list(given.symmetry)

        def added(kind: Kind) -> Kind | None:
            same = next((each for each in kinds if meaning_of(each) == meaning_of(kind)), None)
            if same is None and len(kinds) < MOST_SYMMETRIES:
                name = free_name(kind.name, [each.name for each in kinds])
                kinds.append(same := kind.model_copy(update={"name": name}))
            return same

        # The label does not need such a column, so the user has nothing to decide about it.
        spare = {name for each in findings if isinstance(each.kind, FreeColumns) for name in each.columns}
        needed = [each for each in suspects.found if not (each.columns and spare.issuperset(each.columns))]
        found = tuple(replace(each, kind=kind) for each in findings if (kind := added(each.kind)))
        suspected = (
            each.model_copy(update={"symmetry": kind}) for each in needed if (kind := added(each.symmetry))
        )
        suspects = suspects.model_copy(update={"found": tuple(suspected)})
        return cls(
            given.model_copy(update={"symmetry": tuple(kinds)}),
            found,
            law_of([each.kind for each in found], schema),
            tuple(notes),
            suspects,
            schema.amount is not None,
        )

    def as_json(self) -> dict[str, Any]:
        """Pictures hold training rows, and are left out."""
        symmetries = [
            {
                "name": each.name,
                "sentence": each.sentence,
                "columns": list(each.columns),
                "why": each.why,
                "symmetry": each.kind.model_dump(mode="json", exclude_none=True),
            }
            for each in self.symmetries
        ]
        suspects = [suspect_words.json_of(each, numeric=self.numeric) for each in self.suspects.found]
        return {"symmetries": symmetries, "suspects": suspects, "law": self.law, "notes": list(self.notes)}

    def as_text(self) -> str:
        lines = [
            self.law,
            *([f"{each.name}: {each.sentence}\n  {each.why}" for each in self.symmetries] or [NOTHING]),
        ]
        if self.suspects.found:
            lines.append(f"\nThe model leans on these. {suspect_words.QUESTION}")
        for each in self.suspects.found:
            lines.append(f"{each.name}: {suspect_words.sentence(each, numeric=self.numeric)}")
            lines.append(f"  {' '.join(suspect_words.evidence(each))}")
        return "\n".join(filter(None, lines))
