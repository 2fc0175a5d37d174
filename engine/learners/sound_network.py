"""The network for sound."""

from torch import Tensor

from asymmetry.engine.data.schema import Schema
from asymmetry.engine.learners.features.sound import band_powers, log_powers, spectrogram_matrices
from asymmetry.engine.learners.networks.convolutional import SeriesNetwork


class SoundNetwork(SeriesNetwork):
    """That for series, on the bands of a spectrogram."""

    waves: Tensor
    bands: Tensor

    def __init__(self, schema: Schema, width: int) -> None:
        matrices = spectrogram_matrices(schema)
        hop, size = len(matrices["hop"]), len(matrices["waves"])
        shape = (matrices["bands"].shape[1], (schema.shape[1] - size % 2) // hop + 1)
        super().__init__(schema.model_copy(update={"shape": shape}), width)
        self._hop = hop
        for name in ("waves", "bands"):
            self.register_buffer(name, matrices[name], persistent=False)

    def calibrate(self, x: Tensor) -> None:
        super().calibrate(self._levels(x))

    def encoded(self, x: Tensor) -> Tensor:
        return super().encoded(self._levels(x))

    def _levels(self, x: Tensor) -> Tensor:
        return log_powers(band_powers(x, self.waves, self.bands, self._hop))
