"""A row of numbers and categories."""

from asymmetry.engine.core.phrases import count
from asymmetry.engine.data.modalities.modality import Modality

TABLE = Modality(
    name="table",
    noun="a table",
    dimensions=1,
    one=lambda shape: f"a row of {count(shape[0], 'column')}",
    many=lambda size, shape: f"{count(size, 'row')} of {count(shape[0], 'column')}",
    drawn_as="rows",
    network="table-mlp",
    learners={"trees": ("trees", "fourier", "linear"), "kernels": ("fourier",)},
    has_columns=True,
    probe_examples=256,
    random_label_draws=2,
    batch_factor=4,
)
