"""Made-up sounds and recordings for the tests."""

import numpy as np
import pandas as pd
import soundfile
import torch

PITCHES = {"low": 300, "high": 900}


def tone(hertz, seconds=0.25, rate=8000):
    time = np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def strongest(samples, rate):
    """The frequency, to within a hertz."""
    return np.abs(np.fft.rfft(samples * np.hanning(len(samples)), rate)).argmax()


def write_sound(path, samples, rate=8000):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate)
    return path


def write_tones(folder, takes=4, people=("ann", "bob", "cy"), rate=4000, seed=0):
    """As low_ann_0.wav. The loudness and the length say nothing."""
    rng = np.random.default_rng(seed)
    for name, hertz in PITCHES.items():
        for person in people:
            for take in range(takes):
                samples = rng.uniform(0.2, 1) * tone(
                    hertz * rng.uniform(0.9, 1.1), rng.uniform(0.1, 0.2), rate
                )
                noisy = samples + 0.01 * rng.normal(size=len(samples))
                write_sound(folder / f"{name}_{person}_{take}.wav", noisy, rate)
    return folder


def moments(recordings=12, steps=40, seed=0):
    """One row a moment, at 50 Hz. Three people each move slowly and fast."""
    rng, time = np.random.default_rng(seed), np.arange(steps) / 50
    frames = []
    for at in range(recordings):
        waves = np.sin((8, 50)[at % 2] * time + rng.uniform(0, 6, (3, 1))) + 0.1 * rng.normal(size=(3, steps))
        known = {"recording": at + 1, "subject": f"s{at // 2 % 3}", "time": time}
        channels = dict(zip(("ax", "ay", "az"), waves.round(3), strict=True))
        frames.append(pd.DataFrame(known | channels | {"activity": ("slow", "fast")[at % 2]}))
    return pd.concat(frames, ignore_index=True)


def tiny_whisper():
    """Random weights, in place of a download."""
    from transformers import WhisperConfig
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    config = WhisperConfig(
        d_model=16, encoder_layers=2, encoder_attention_heads=1, encoder_ffn_dim=16, max_source_positions=50
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        state = WhisperEncoder(config).state_dict()
    return {f"model.encoder.{name}": each.numpy() for name, each in state.items()}


def write_without_length(path, samples, rate=16000):
    """An MP3 or FLAC file, as an encoder leaves it that writes to a pipe."""
    content = bytearray(write_sound(path, samples, rate).read_bytes())
    if path.suffix == ".flac":
        content[21:26] = content[21] & 0xF0, 0, 0, 0, 0
    else:
        del content[: content.index(content[:2], content.index(b"LAME") + 36)]
    path.write_bytes(content)
    return path


def late_tone(hertz):
    """Three seconds at 16 kHz. The noise at the start takes many bits, so the file seems to be short."""
    return np.r_[np.random.default_rng(0).normal(0, 0.2, 8000), np.zeros(32000), tone(hertz, 0.5, 16000)]
