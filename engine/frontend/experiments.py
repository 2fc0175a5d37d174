"""Experiments, their files, their symmetries and the built-in examples."""

from asymmetry.engine.audit.preview import Preview, make_preview, varied_examples
from asymmetry.engine.discovery.finding import Finding
from asymmetry.engine.examples.catalogue import PREFIX as EXAMPLE_PREFIX
from asymmetry.engine.examples.catalogue import description_of, example_names, load_experiment
from asymmetry.engine.examples.generators import GENERATORS
from asymmetry.engine.results.discovery import NOTHING, Discovery
from asymmetry.engine.runs.estimate import estimated_seconds
from asymmetry.engine.spec.backbones import Backbone, backbone_for, requires_backbone
from asymmetry.engine.spec.candidates import wants_candidates, with_candidates
from asymmetry.engine.spec.experiment import (
    NO_WEIGHTS,
    EnvironmentSettings,
    Experiment,
    SearchSettings,
    TrainingSettings,
)
from asymmetry.engine.spec.experiment_file import (
    experiment_text,
    parse_experiment,
    validated,
    write_experiment,
)
from asymmetry.engine.spec.presets import presets_for
from asymmetry.engine.spec.study_plan import MOST_RUNS, parse_variations, planned
from asymmetry.engine.spec.titles import TITLES as METHOD_TITLES
from asymmetry.engine.spec.titles import fit_title, method_title, methods_for
from asymmetry.engine.symmetries.formula import FUNCTIONS
from asymmetry.engine.symmetries.kind import COMMON_KEYS, Context, Depends, Kind, bind, free_name
from asymmetry.engine.symmetries.kinds.code import PythonFunction
from asymmetry.engine.symmetries.kinds.parts import Region
from asymmetry.engine.symmetries.registry import kinds_for, name_of
from asymmetry.engine.symmetries.symmetry import Symmetry

__all__ = [
    "COMMON_KEYS",
    "EXAMPLE_PREFIX",
    "FUNCTIONS",
    "GENERATORS",
    "METHOD_TITLES",
    "MOST_RUNS",
    "NOTHING",
    "NO_WEIGHTS",
    "Backbone",
    "Context",
    "Depends",
    "Discovery",
    "EnvironmentSettings",
    "Experiment",
    "Finding",
    "Kind",
    "Preview",
    "PythonFunction",
    "Region",
    "SearchSettings",
    "Symmetry",
    "TrainingSettings",
    "backbone_for",
    "bind",
    "description_of",
    "estimated_seconds",
    "example_names",
    "experiment_text",
    "fit_title",
    "free_name",
    "kinds_for",
    "load_experiment",
    "make_preview",
    "method_title",
    "methods_for",
    "name_of",
    "parse_experiment",
    "parse_variations",
    "planned",
    "presets_for",
    "requires_backbone",
    "validated",
    "varied_examples",
    "wants_candidates",
    "with_candidates",
    "write_experiment",
]
