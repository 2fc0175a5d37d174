"""One channel of samples, at a known rate."""

from asymmetry.engine.core.phrases import count
from asymmetry.engine.data.modalities.modality import FILES, Format, Modality

SOUND_SUFFIXES = (".wav", ".wave", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".au", ".caf")

SOUND = Modality(
    name="sound",
    noun="sound",
    dimensions=2,
    one=lambda shape: f"a sound of {count(shape[-1], 'sample')}",
    many=lambda size, shape: count(size, "sound"),
    drawn_as="curves",
    network="sound-cnn",
    learners={"kernels": ("spectrogram",), "pretrained": ("backbone", "spectrogram")},
    backbone="openai/whisper-tiny",
    formats=(Format("Sound", FILES, SOUND_SUFFIXES),),
    preparation="asymmetry.engine.data.sound.clips",
    is_audible=True,
    probe_examples=4,
)
