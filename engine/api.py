"""The public Python API. Anything that is not named here may change."""

from asymmetry.engine.cancel import CancelToken
from asymmetry.engine.errors import InputError
from asymmetry.engine.examples.catalogue import load_experiment
from asymmetry.engine.export.files import export
from asymmetry.engine.fitting import fit, predict
from asymmetry.engine.models.invariance import invariance_error
from asymmetry.engine.predict import amounts, load_model, probabilities
from asymmetry.engine.results.hdf5 import read_result
from asymmetry.engine.results.tolerance import with_tolerance
from asymmetry.engine.run import Run
from asymmetry.engine.study.plan import planned
from asymmetry.engine.study.study import Study
from asymmetry.engine.symmetries.kind import Context, Kind
from asymmetry.engine.symmetries.symmetry import Property, Transformations, cyclic_group

__all__ = [
    "CancelToken",
    "Context",
    "InputError",
    "Kind",
    "Property",
    "Run",
    "Study",
    "Transformations",
    "amounts",
    "cyclic_group",
    "export",
    "fit",
    "invariance_error",
    "load_experiment",
    "load_model",
    "planned",
    "predict",
    "probabilities",
    "read_result",
    "with_tolerance",
]
