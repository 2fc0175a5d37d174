"""Dates as people write them, and dated rows held out in stretches."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier

from asymmetry.engine.data.fingerprint import fingerprint
from asymmetry.engine.data.load import load_new
from asymmetry.engine.data.split import goes_in_turn, parts_of, split
from asymmetry.engine.data.tables.dates import seconds_in

TABLE = {"kinds": ["table"], "label": "label"}


def days(rows=400, seed=0, memory=0.0, start="2023-01-01"):
    """The label has nothing to do with the features. With a memory, all of them drift."""
    values = np.random.default_rng(seed).normal(size=(rows, 5))
    for row in range(1, rows):
        values[row] += memory * values[row - 1]
    frame = pd.DataFrame(values[:, :4].round(3), columns=list("abcd"))
    label = np.where(values[:, 4] > np.median(values[:, 4]), "high", "low")
    return frame.assign(date=pd.date_range(start, periods=rows), label=label)


def in_order(groups, times):
    """Whether each group is one span of time."""
    return np.count_nonzero(np.diff(groups[np.argsort(times, kind="stable")])) + 1 == len(set(groups))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("31/12/2025", "2025-12-31"),
        ("31.12.25 7:05", "2025-12-31 07:05"),
        ("1-2-99", "1999-02-01"),
        ("2025/2/3 12:30:01,25 AM", "2025-02-03 00:30:01.25"),
        ("2025:02:03 10:00:00", "2025-02-03 10:00"),
        ("Dec 31, 2025 at 2:05 p.m.", "2025-12-31 14:05"),
        ("Wednesday, 31st December 2025", "2025-12-31"),
        ("1 August 2025", "2025-08-01"),
        ("31-Dec-25", "2025-12-31"),
        ("31OCT2025", "2025-10-31"),
        ("Sept 2025", "2025-09-01"),
        ("2025-09", "2025-09-01"),
        ("Wed Dec 31 10:00:00 UTC 2025", "2025-12-31 10:00"),
        ("Sat, 27 Dec 2025 10:00:00 -0130", "2025-12-27 11:30"),
        ("9:15:00.5", "1970-01-01 09:15:00.5"),
        *((each, None) for each in ("March", "10-14", "1/2", "1.2.3", "30/02/2025", "2025.5", "25:00", "")),
    ],
)
def test_a_date_is_read_as_people_write_it(written, meant):
    found = seconds_in(pa.array([written, None]), day_first=True)
    np.testing.assert_equal(found, [pd.Timestamp(meant).timestamp() if meant else np.nan, np.nan])


def recordings(dates, form):
    values = np.random.default_rng(0).normal(size=4 * len(dates)).round(3)
    return pd.DataFrame(
        {
            "recording": np.repeat(list("abcd"), len(dates)),
            "timestamp": np.tile(dates.strftime(form)[::-1], 4),
            "signal": values,
            "label": np.repeat(["slow", "fast"], 2 * len(dates)),
        }
    )


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%y", "%b %d, %Y", "%d.%m.%Y %H:%M"])
@pytest.mark.parametrize("length", [10, 40])
def test_recordings_are_sorted_by_local_dates(form, length, write, load):
    dates = pd.date_range("2025-03-01", periods=length)
    iso, local = (load(write(recordings(dates, each))) for each in ("%Y-%m-%d", form))
    assert np.array_equal(local.train.x, iso.train.x) and local.schema.rate == iso.schema.rate


def test_only_an_open_order_of_day_and_month_is_asked_for(write, load, refusal):
    dates = pd.date_range("2025-03-02", periods=6, freq="2D")
    expected = load(write(recordings(dates, "%Y-%m-%d"))).train.x
    unclear = write(recordings(dates, "%m/%d/%Y"), "unclear.csv")
    assert 'column "timestamp": "03/12/2025" could be either of two days. Set "day_first"' in refusal(unclear)
    assert load(unclear, day_first=False).schema.rate == pytest.approx(1 / 172_800, rel=1e-5)
    trained = load(write(recordings(dates + pd.Timedelta(days=10), "%m/%d/%Y")))
    assert np.array_equal(load_new(unclear, trained.schema).x, expected)


def test_features_that_only_drift_do_not_predict_the_label(write, load):
    def accuracy(seed, **options):
        train = load(write(days(500, seed, memory=0.99)), **TABLE, **options).train
        said = np.zeros(len(train))
        for held in parts_of(train.y, train.groups, 5, seed, in_stretches=train.in_stretches):
            kept = train.take(np.setdiff1d(np.arange(len(train)), held))
            said[held] = KNeighborsClassifier().fit(kept.x, kept.y).predict(train.x[held])
        return balanced_accuracy_score(train.y, said)

    assert np.mean([accuracy(seed, stretches=False) for seed in range(8)]) > 0.85
    assert np.mean([accuracy(seed) for seed in range(8)]) < 0.6


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y %I:%M %p", "%Y%m%d", ".xlsx", ".parquet"])
def test_stretches_follow_the_time_and_not_the_file(form, write, load):
    frame = days(memory=0.98).sample(frac=1, random_state=0)
    is_file = form.startswith(".")
    path = write(frame, f"data{form}") if is_file else write(frame, date_format=form)
    data = load(path, **TABLE)
    assert (data.schema.stretches.column, data.schema.stretches.count) == ("date", 10)
    assert in_order(data.train.groups, frame.date) and not goes_in_turn(data.train, 0.2)
    assert any(note.startswith(data.schema.stretches.sentence) for note in data.notes)


def test_the_latest_rows_are_held_out_in_each_environment(write, load):
    frame = days().assign(label=["low", "high"] * 200, site=np.repeat(["x", "y"], [20, 380]))[::-1]
    train = load(write(frame.drop(columns="site")), **TABLE).train
    assert split(train, 0.2, 0)[1].tolist() == list(range(80))
    train = load(write(frame), **TABLE, environment="site").train
    assert split(train, 0.2, 0)[1][-4:].tolist() == [380, 381, 382, 383]


def test_dates_that_mean_nothing_leave_many_observations(write, load):
    assert load(write(days(1200)), **TABLE).schema.stretches.count == 100
    for name in ("date_of_birth", "DOB", "expiryDate"):
        assert load(write(days().rename(columns={"date": name})), **TABLE).train.groups is None
    durations = days().assign(date=np.random.default_rng(0).random(400)).rename(columns={"date": "time"})
    assert load(write(durations), **TABLE).train.groups is None
    assert load(write(durations), **TABLE, kind="table", time="time").schema.stretches.column == "time"
    assert load(write(durations.sort_values("time")), **TABLE).schema.stretches.column == "time"


def test_the_date_that_orders_the_rows_is_their_time(write, load):
    frame = days()
    frame.insert(0, "joined", frame.date.sample(frac=1, random_state=0).to_numpy())
    assert load(write(frame.rename(columns={"date": "seen"})), **TABLE).schema.stretches.column == "seen"


def test_equal_times_stay_together_and_rows_without_one_are_kept(write, load):
    frame = days()
    frame["date"] = np.repeat(frame.date[:12].to_numpy(), [100, *[20] * 10, 100])
    frame.loc[[3, 7], "date"], frame.loc[5, "label"] = pd.NaT, None
    data, frame = load(write(frame), **TABLE), frame.dropna(subset="label")
    assert (frame.assign(group=data.train.groups).groupby("date").group.nunique() == 1).all()
    assert (len(data.train), len(set(data.train.groups))) == (399, data.schema.stretches.count + 2)


def test_few_rows_or_times_are_held_out_singly(write, load):
    for frame, why in (
        (days(20), "Too few"),
        (days().assign(date=["1 May 2024", "2 May 2024"] * 200), "share"),
    ):
        data = load(write(frame), **TABLE)
        assert data.train.groups is None and not data.schema.stretches and why in " ".join(data.notes)


@pytest.mark.parametrize("classes", [2, 12])
def test_classes_that_follow_one_another_can_still_be_checked(classes, write, load):
    data = load(write(days(360).assign(label=np.repeat(np.arange(classes), 360 // classes))), **TABLE)
    for rows in split(data.train, 0.2, 0):
        assert len(set(data.train.y[rows])) == classes
    assert "whatever drifts with time predicts the label" in " ".join(data.notes)


def test_a_group_replaces_the_stretches_and_each_environment_has_its_own(write, load):
    frame = days(memory=0.9).assign(batch=np.repeat(list("wxyz"), 100))
    grouped, sited = (load(write(frame), **TABLE, **{key: "batch"}) for key in ("group", "environment"))
    assert not grouped.schema.stretches and len(set(grouped.train.groups)) == 4
    assert [len(set(sited.train.groups[sited.train.environments == at])) for at in range(4)] == [10] * 4


def test_a_run_that_held_out_single_rows_still_knows_its_data_and_its_split(write, load):
    path = write(days())
    singly, stretched = load(path, **TABLE, stretches=False), load(path, **TABLE)
    assert fingerprint(stretched.train) == fingerprint(singly.train)
    again = stretched.split_as(singly.schema)
    assert (again.train.groups, again.schema, again.notes) == (None, singly.schema, singly.notes)
    assert stretched.split_as(stretched.schema) is stretched
