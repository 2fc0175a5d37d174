import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from asymmetry.engine.data.failures import LoadError
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.schema import Schema
from asymmetry.engine.data.thumbnails import shrunk
from sounds import late_tone, strongest, tone, write_sound, write_tones, write_without_length


@pytest.fixture
def tones(tmp_path):
    return write_tones(tmp_path / "tones")


def test_formats_rates_and_channels_can_be_mixed(tmp_path, load):
    forms = {"a.wav": (16000, 1), "b.flac": (44100, 2), "c.mp3": (48000, 2), "d.OGG": (8000, 1)}
    for label, hertz in {"a": 440, "b": 1000}.items():
        for name, (rate, channels) in forms.items():
            write_sound(tmp_path / label / name, np.tile(tone(hertz, 0.5, rate), (channels, 1)).T, rate)
    data = load(tmp_path)
    assert (data.schema.kind, data.schema.rate, data.schema.shape) == ("sound", 16000, (1, 8000))
    assert [strongest(each[0], 16000) for each in data.train.x] == [440] * 4 + [1000] * 4
    assert_allclose(data.train.x.std(axis=2), 0.4 / 2**0.5, rtol=0.06)
    assert "Mixed the channels of 4 sounds" in " ".join(data.notes)


@pytest.mark.parametrize("zipped", [False, True])
def test_the_names_give_the_label_and_propose_the_speaker(zipped, tones, load):
    path = shutil.make_archive(tones, "zip", tones.parent, "tones") if zipped else tones
    data = load(path)
    assert (data.schema.classes, data.train.y.tolist()) == (("high", "low"), [0] * 12 + [1] * 12)
    assert (
        load(path, group=data.outline.proposals["group"]).train.groups.tolist()
        == [*[0] * 4, *[1] * 4, *[2] * 4] * 2
    )
    by_speaker = load(path, label=r"_(\w+)_", test=path)
    assert by_speaker.schema.classes == ("ann", "bob", "cy")
    assert_array_equal(by_speaker.test.y, by_speaker.train.y)


def test_a_table_of_the_files_gives_their_labels(tones, write, load, refusal):
    names = sorted(each.name for each in tones.iterdir())
    table = pd.DataFrame({"filename": names, "target": [0, 1] * 12, "category": ["dog", "rain"] * 12})
    named, data = load(write(table[::-1], "tones/meta/all.csv")), load(tones)
    assert (data.schema.classes, data.train.y.tolist()) == (("dog", "rain"), [0, 1] * 12)
    assert_array_equal(named.train.x[::-1], data.train.x)
    assert (named.schema.classes, named.train.y.tolist()) == (("dog", "rain"), [1, 0] * 12)
    elsewhere = write(table.assign(fold=[1, 2, 3] * 8), "other/all.csv")
    assert 'set kind = "table"' in refusal(elsewhere) and len(load(elsewhere, kind="table").train) == 24


def test_a_sound_is_padded_or_cut_but_never_stretched(tones, tmp_path, load):
    schema, short = load(tones, length=1000).schema, tone(500, 0.1, 4000)
    padded = load_new(write_sound(tmp_path / "short.wav", short, 4000), schema).x[0, 0]
    assert_allclose(padded, np.pad(short, 300), atol=1e-4)
    late = np.pad(tone(500, 0.25, 4000) + 0.1, (7000, 500))
    earlier = Schema(**schema.model_dump(exclude={"cuts_longer"}))
    assert_allclose(
        load_new(write_sound(tmp_path / "late.wav", late, 4000), earlier).x[0, 0], late[7000:8000], atol=1e-4
    )
    assert_array_equal(load_new(_saved(tmp_path, padded[None]), schema).x[0, 0], padded)


def test_a_longer_sound_is_covered_by_windows_that_are_not_silent(tones, tmp_path, load):
    sound = np.r_[tone(300, 0.25, 4000), np.zeros(1000), 0.05 * tone(900, 0.25, 4000)]
    write_sound(tones / "low_dee_0.wav", sound, 4000)
    data = load(tones, length=1000)
    assert (len(data.train), data.train.y[-2:].tolist(), len(set(data.train.groups))) == (26, [1, 1], 25)
    new = load_new(tones / "low_dee_0.wav", data.schema)
    assert_allclose(new.x[:, 0], sound.reshape(3, -1)[::2], atol=1e-4)
    answers, whole = new.answered(np.array([1.0, 4.0]), data.schema)
    assert (answers.tolist(), whole.names, whole.origins) == ([2.5], ("low_dee_0.wav",), None)


def _saved(folder, x):
    np.save(folder / "x.npy", x)
    return folder / "x.npy"


def test_long_sounds_are_cut_into_windows_that_stay_together(tmp_path, load):
    for name in ("a/1.wav", "a/2.wav", "b/1.wav", "b/2.wav"):
        write_sound(tmp_path / name, tone(200, 13, 1000), 1000)
    data = load(tmp_path)
    assert (data.schema.shape, data.train.groups.tolist()) == ((1, 3000), np.repeat(range(4), 4).tolist())
    assert load_new(tmp_path / "a/1.wav", data.schema).names == tuple(f"1.wav at {s}" for s in (0, 3, 6, 9))


def test_damaged_sounds_are_named_and_can_be_skipped(tones, write, load, refusal):
    write("not a sound", "tones/high_ann_0.wav")
    write_sound(tones / "low_cy_3.wav", np.zeros(0))
    assert "high_ann_0.wav (Format not recognised)" in refusal(tones)
    data = load(tones, skip_damaged=True)
    assert (len(data.train), data.train.y.tolist()) == (22, [0] * 11 + [1] * 11)
    with pytest.raises(LoadError, match=r"high_ann_0\.wav"):
        load_new(tones, data.schema)


def test_what_will_not_do_is_named(tones, write, refusal):
    assert "single sound" in refusal(tones / "low_ann_0.wav")
    assert '"window" counts samples, of which 4,000 make a second' in refusal(tones, window=2)
    assert "but it holds a.m4a" in refusal(write("?", "phone/a.m4a").parent)


def test_a_thumbnail_is_a_spectrogram_with_high_notes_at_the_top(tones, load):
    data = load(tones)
    high, low = (shrunk(data.train.x[at], data.schema).sum(axis=1, dtype=int).argmax() for at in (0, -1))
    assert high < low


def test_listed_files_that_are_absent_are_accounted_for(tones, write, load, refusal):
    def listed(*absent):
        names = sorted(each.name for each in tones.glob("*.wav"))
        rows = [
            *((name, name[:3]) for name in names),
            *((f"{at}.wav", each) for at, each in enumerate(absent)),
        ]
        return write(pd.DataFrame(rows, columns=["file", "label"]), "tones/labels.csv").parent

    assert "Did not find 1 of the 25 files that labels.csv lists: 0.wav." in load(listed("low")).notes
    assert "lacks 6 of the 30 files" in refusal(listed(*["low"] * 6))
    assert len(load(tones, skip_damaged=True).train) == 24
    assert 'with them all of "buzz", "hiss"' in refusal(listed("buzz", "hiss"), skip_damaged=True)


def test_a_column_marks_the_test_sounds(tones, write, load):
    names = sorted(each.name for each in tones.iterdir())
    parts = ["test" if "_cy_" in name else "train" for name in names]
    write(pd.DataFrame({"file": names, "label": [0] * 12 + [1] * 12, "set": parts}), "tones/labels.csv")
    data, every = load(tones), load(tones, types={"set": "ignore"})
    assert (len(data.train), data.test.y.tolist(), len(every.train)) == (16, [0] * 4 + [1] * 4, 24)


@pytest.mark.parametrize("ending", [".mp3", ".flac"])
def test_a_file_that_does_not_state_its_length_is_decoded_to_its_end(ending, tmp_path, load):
    for name, hertz in {"a/1": 440, "a/2": 440, "b/1": 1000, "b/2": 1000}.items():
        path = write_without_length(tmp_path / f"{name}{ending}", late_tone(hertz))
    assert not 40_000 < soundfile.info(path).frames < 60_000
    x = load(tmp_path).train.x[:, 0]
    assert 48_000 <= x.shape[1] < 50_000
    assert [strongest(each[-6000:], 16000) for each in x] == [440, 440, 1000, 1000]
