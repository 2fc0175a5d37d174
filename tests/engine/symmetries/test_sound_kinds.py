"""Each kind does to a sound what its name says."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from asymmetry.engine.symmetries.join import Join, JoinPlan
from samples import SOUND, bound, kind_of
from sounds import strongest, tone

RATE = 8000
SECOND = SOUND.model_copy(update={"shape": (1, RATE), "rate": RATE})
NOTE = np.pad(tone(400, 0.4), 2400)


def changed(samples, kind, *draws, **parameters):
    symmetry = bound(SECOND, kind_of(kind, **parameters))[kind]
    return symmetry.apply(torch.tensor(samples)[None, None], torch.tensor([draws]))[0, 0].numpy()


def seconds(samples):
    return np.ptp(np.flatnonzero(np.abs(samples) > 0.2)) / RATE


@pytest.mark.parametrize(
    ("kind", "parameters", "draw", "hertz", "lasts"),
    [
        ("pitch", {"semitones": 12}, 1.0, 800, 0.4),
        ("pitch", {"semitones": 7}, 0.0, 267, 0.4),
        ("speed", {"factor": 2}, 0.0, 400, 0.8),
        ("speed", {"factor": 1.25}, 1.0, 400, 0.32),
        ("speed", {"factor": 1.25, "keep_pitch": False}, 1.0, 500, 0.32),
    ],
)
def test_pitch_and_tempo_change_apart(kind, parameters, draw, hertz, lasts):
    heard = changed(NOTE, kind, draw, **parameters)
    assert strongest(heard, RATE) == pytest.approx(hertz, abs=1)
    assert seconds(heard) == pytest.approx(lasts, abs=0.03)
    assert heard[3200:4800].std() == pytest.approx(NOTE[3200:4800].std(), rel=0.05)


def test_rounding_in_a_silence_does_not_change_what_follows():
    rng, two = np.random.default_rng(0), np.r_[NOTE[2000:6000], NOTE[2000:6000]]
    one, other = (changed(two + np.float32(1e-8 * rng.normal(size=RATE)), "speed", 0.9) for _ in range(2))
    assert_allclose(one, other, atol=1e-3)


def test_the_view_nearest_to_a_sound_is_the_least_shifted():
    join = Join(JoinPlan(sampled=("pitch",), samples=8), bound(SECOND, kind_of("pitch", semitones=8)))
    nearest = join.nearest_view(torch.tensor(NOTE)[None, None])
    assert abs(12 * np.log2(strongest(nearest[0, 0].numpy(), RATE) / 400)) == pytest.approx(1, abs=0.05)


def test_a_note_raised_past_the_highest_frequency_does_not_fold_back():
    assert changed(tone(3500, 1), "pitch", 1.0, semitones=12)[500:-500].std() < 0.01


@pytest.mark.parametrize("kind", ["pitch", "speed", "background_noise", "echo", "microphone"])
def test_the_neutral_amount_changes_nothing(kind):
    noise, symmetry = (
        np.random.default_rng(0).normal(size=RATE).astype(np.float32),
        bound(SECOND, kind_of(kind))[kind],
    )
    neutral = float(symmetry.dial.draws[symmetry.dial.neutral])
    assert_allclose(changed(noise, kind, neutral, *[0.3] * (symmetry.draws - 1)), noise, atol=1e-4)


@pytest.mark.parametrize("colour", [0.0, 0.5, 1.0])
def test_noise_has_its_level(colour):
    added = changed(NOTE, "background_noise", 1.0, 0.2, colour, level=0.1) - NOTE
    assert added.std() / NOTE.std() == pytest.approx(0.1, rel=0.1)


def test_an_echo_comes_later_and_fades():
    heard = changed(np.eye(1, RATE, 100, np.float32)[0], "echo", 1.0, 1.0)
    assert_allclose(np.diff(np.flatnonzero(heard)) / RATE, 0.1, atol=1e-3)
    assert heard[heard > 0].tolist() == [1, 0.5, 0.25, 0.125, 0.0625]


def test_a_microphone_tilts_the_spectrum_and_keeps_the_loudness():
    click = np.eye(1, RATE, 4000, np.float32)[0]
    heard = changed(click, "microphone", 1.0, 1.0, 0.5, 0.5, 0.5, decibels=6)
    levels = 20 * np.log10(np.abs(np.fft.rfft(heard)))
    assert levels[0] - levels[-1] == pytest.approx(12, abs=1)
    assert heard.std() == pytest.approx(click.std(), rel=1e-3)
