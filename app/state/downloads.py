"""The pretrained weights that a run would download, and what the user has said to that."""

from asymmetry.app.state.preferences import prefer, preferences
from asymmetry.engine.frontend.data import Schema
from asymmetry.engine.frontend.experiments import NO_WEIGHTS, Backbone, Experiment, backbone_for
from asymmetry.engine.frontend.system import InputError

ANY_IMAGES = Schema(kind="images", shape=(3, 1, 1), classes=())
ANY_SOUND = Schema(kind="sound", shape=(1, 1), classes=())


class Downloads:
    """An answer holds in this window even where it cannot be saved."""

    def __init__(self) -> None:
        self._answers = preferences().downloads

    def allows(self, backbone: Backbone) -> bool | None:
        """None until it has been asked."""
        return self._answers.get(backbone.name)

    def answer(self, backbone: Backbone, *, may_download: bool) -> None:
        self._answers[backbone.name] = may_download
        prefer(downloads=preferences().downloads | {backbone.name: may_download})


def backbone_of(experiment: Experiment, schema: Schema | None) -> Backbone | None:
    """The one that a run may use. Unread data counts as images or sound, if it can be."""
    try:
        path, kinds = experiment.data.path, experiment.data_kinds()
        holds_files = path is not None and (path.is_dir() or path.suffix.lower() == ".zip")
        if schema is None and holds_files and "sound" in kinds and "images" not in kinds:
            schema = ANY_SOUND
        if schema is None and not (
            "images" in experiment.data_kinds() and experiment.data.kind in (None, "images")
        ):
            return None
        return backbone_for(experiment, schema or ANY_IMAGES)
    except InputError:  # The run reports it, before any download.
        return None


def to_download(experiment: Experiment, schema: Schema | None, *, elsewhere: bool = False) -> Backbone | None:
    """A run `elsewhere` has no use of a file on this computer."""
    backbone = backbone_of(experiment, schema)
    return backbone if backbone and (elsewhere or not backbone.local_file()) else None


def without_weights(experiment: Experiment) -> Experiment:
    learner = "auto" if experiment.training.learner == "pretrained" else experiment.training.learner
    training = experiment.training.model_copy(update={"learner": learner, "pretrained": NO_WEIGHTS})
    return experiment.model_copy(update={"training": training})
