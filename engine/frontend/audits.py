"""Audits of the user's own model, and recipes. The work itself is in `work`."""

from asymmetry.engine.audit.findings import Audit, Finding
from asymmetry.engine.audit.foreign.sources import ONNX, PROGRAM, is_model, is_repository, refusal_of_pickle
from asymmetry.engine.examples.catalogue import EXAMPLE_MODEL
from asymmetry.engine.report import audit as tables
from asymmetry.engine.report.recipe.advice import has_recipe
from asymmetry.engine.results import audit_words as words
from asymmetry.engine.results.autosave import Autosave
from asymmetry.engine.results.verdicts import has_verdicts
from asymmetry.engine.spec.audit_settings import AuditSettings

__all__ = [
    "EXAMPLE_MODEL",
    "ONNX",
    "PROGRAM",
    "Audit",
    "AuditSettings",
    "Autosave",
    "Finding",
    "has_recipe",
    "has_verdicts",
    "is_model",
    "is_repository",
    "refusal_of_pickle",
    "tables",
    "words",
]
