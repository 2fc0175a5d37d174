import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from safetensors.numpy import save_file

from asymmetry.engine.api import CancelToken, InputError, Run, load_experiment, read_result
from asymmetry.engine.cli import main
from asymmetry.engine.core import files
from asymmetry.engine.core.owner import this_process
from asymmetry.engine.learners.networks.optimiser import Optimiser
from asymmetry.engine.results import history
from asymmetry.engine.results.autosave import runs_folder
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.spec.backbones import DEFAULT_BACKBONE, Backbone
from asymmetry.engine.spec.events import FitStarted, Point
from samples import (
    pairs_dataset,
    pairs_experiment,
    pairs_file,
    same_run,
    sites_dataset,
    sites_experiment,
    tiny_dinov2,
    write_images,
)

SHORT = {"training": {"steps": 24}}
CASES = {
    "evidence": (pairs_experiment(search={"steps": 24}, **SHORT), pairs_dataset),
    "published": (pairs_experiment(search={"steps": 24, "score": "published"}, **SHORT), pairs_dataset),
    "methods": (
        sites_experiment(24, search=False, methods=["robust", "irm"], penalty_weights=[2]),
        lambda: sites_dataset(900),
    ),
}


def stopped_after(points, experiment, dataset=None, resume=None):
    run = Run(experiment, dataset=dataset, cancel=(cancel := CancelToken()), resume=resume, device="cpu")
    for _ in run:
        if len(run.result.all(Point)) >= points:
            cancel.cancel()
    return read_result(run.result.path)


@pytest.mark.parametrize("case", CASES)
def test_a_stopped_run_goes_on_to_the_same_end_and_repeats_no_step(case, monkeypatch):
    (experiment, make), steps = CASES[case], []
    monkeypatch.setattr(Optimiser, "step", lambda *given, step=Optimiser.step: steps.append(step(*given)))
    whole, in_all = Run(experiment, dataset=make(), device="cpu").finish(), len(steps)
    first = stopped_after(5, experiment, make())
    second = stopped_after(19, experiment, make(), first)
    not_caught_up = stopped_after(2, experiment, make(), second)
    assert len(not_caught_up.all(Point)) == 19 and not_caught_up.path == first.path
    resumed = Run(experiment, dataset=make(), resume=not_caught_up, device="cpu").finish()
    assert same_run(read_result(first.path), whole) and not resumed.snapshots
    assert len(steps) == 2 * in_all


def test_the_command_resumes_on_moved_data_and_refuses_changed_data(tmp_path, capsys):
    path = str(stopped_after(3, load_experiment(pairs_file(tmp_path))).path)
    moved = (tmp_path / "pairs.csv").rename(tmp_path / "moved.csv")
    assert main(["resume", path]) == 2 and "no file or folder" in capsys.readouterr().err
    (tmp_path / "pairs.csv").write_text(moved.read_text().replace("yes", "no", 1))
    assert main(["resume", path]) == 2 and "has changed since" in capsys.readouterr().err
    assert main(["resume", path, "--data", str(moved)]) == 0 and read_result(path).status == "finished"
    assert main(["resume", path]) == 2 and "is finished" in capsys.readouterr().err


def experiment_file(folder, learner):
    if learner in ("network", "trees"):
        return pairs_file(
            folder, **({} if learner == "network" else {"search": {}, "training": {"learner": learner}})
        )
    (weights := Backbone.named(DEFAULT_BACKBONE).own_file).parent.mkdir(parents=True)
    save_file(tiny_dinov2(), weights)
    write_images(folder / "images", [f"{kind}/{at}.png" for kind in ("dark", "light") for at in range(30)], 0)
    (folder / "e.toml").write_text(
        f'format = 1\ndata.path = "images"\ntraining.learner = "{learner}"\n[[symmetry]]\nkind = "flip"\n'
    )
    return folder / "e.toml"


def test_a_resumed_run_that_takes_another_turn_loads_no_other_fit_s_weights(monkeypatch):
    """As if, on another device, the search had tried the second hypothesis with other edges."""
    experiment, steps = CASES["published"][0], []
    monkeypatch.setattr(Optimiser, "step", lambda *given, step=Optimiser.step: steps.append(step(*given)))
    whole, in_all = Run(experiment, dataset=pairs_dataset(), device="cpu").finish(), len(steps)
    earlier = stopped_after(40, experiment, pairs_dataset())
    first, second, *_ = earlier.all(FitStarted)
    earlier.events[earlier.events.index(second)] = second.model_copy(update={"edges": ("ab", "cd")})
    for fit, snapshot in earlier.snapshots.items():
        snapshot.state[:] *= fit == first.fit
    assert len(earlier.snapshots) > 2
    steps.clear()
    assert same_run(Run(experiment, dataset=pairs_dataset(), resume=earlier, device="cpu").finish(), whole)
    assert len(steps) == in_all - first.steps


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, to spare fifty imports of torch")
@pytest.mark.slow
@pytest.mark.parametrize("learner", ["network", "trees", "kernels", "pretrained"])
def test_fifty_kills_damage_no_file_and_change_no_result(tmp_path, learner):
    script, experiment = Path(__file__).with_name("killing.py"), experiment_file(tmp_path, learner)
    printed = subprocess.run([sys.executable, script, experiment], capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    report = json.loads(printed.stdout)
    assert report["kills"] == 50 and report["strays"] > 0 and report["resumed"] > 10
    assert (report["in_the_cache"] > 0) == (learner == "pretrained")
    assert {each.state for each in history.past_runs()} == {"finished"}
    assert not list(tmp_path.rglob("*.tmp"))
    *others, unharmed = (read_result(each.path) for each in history.past_runs())
    assert others and all(same_run(each, unharmed) for each in others)


def test_only_the_temporary_files_of_the_dead_are_cleared(tmp_path):
    computer, pid, _ = this_process().split("-")
    names = {
        f".r.h5.{this_process()}.00000000.tmp": True,
        f".r.h5.{computer}-{pid}-0.00000000.tmp": False,
        ".r.h5.00000000-1-1.00000000.tmp": True,
        ".somebody-else.tmp": True,
    }
    for name in names:
        (tmp_path / name).touch()
    files.write_whole(tmp_path / "new", "text")
    assert {name: (tmp_path / name).exists() for name in names} == names


@pytest.mark.parametrize(
    ("fails", "code", "message"),
    [
        ("write_bytes", errno.ENOSPC, "disk is full"),
        ("touch", errno.EROFS, "Read-only file system.*another place"),
        ("replace", errno.EACCES, "Close any program that has it open"),
    ],
)
def test_a_file_that_cannot_be_written_stays_as_it_was_and_the_result_is_safe(
    tmp_path, monkeypatch, fails, code, message
):
    experiment, out = load_experiment(pairs_file(tmp_path)), tmp_path / "out" / "r.h5"
    out.parent.mkdir()
    write_result(stopped_after(1, experiment), out)
    before = out.read_bytes()

    original, run = getattr(Path, fails), Run(experiment, out=out)
    next(iter(run))

    def failing(path, *given, **named):
        if path.parent == out.parent:
            raise OSError(code, os.strerror(code))
        return original(path, *given, **named)

    monkeypatch.setattr(Path, fails, failing)
    monkeypatch.setattr(files, "RETRY_SECONDS", (0,))
    with pytest.raises(InputError, match=f"{message}.* The result is safe in") as raised:
        run.finish()
    assert out.read_bytes() == before and list(out.parent.iterdir()) == [out]
    assert read_result(str(raised.value).rpartition("safe in ")[2][:-1]).status == "finished"


def test_the_history_renames_annotates_deletes_and_restores(tmp_path, capsys):
    result = Run(load_experiment(pairs_file(tmp_path))).finish()
    name = result.path.name
    (runs_folder() / "0-broken.h5").write_bytes(result.path.read_bytes()[:2000])

    def listed(*changes):
        assert not changes or main(["history", name, *changes]) == 0
        assert main(["history", "--json"]) == 0
        return [
            (each.get("name"), each.get("note"), each["state"])
            for each in json.loads(capsys.readouterr().out)
        ]

    assert listed() == [("pairs", "", "finished"), (None, None, "unreadable")]
    assert listed("--rename", "<b>=1+1")[0] == ("<b>=1+1", "", "finished")
    assert listed("--note", "keep")[0] == ("<b>=1+1", "keep", "finished")
    assert len(listed("--delete")) == 1 and len(listed("--restore")) == 2
    assert same_run(read_result(result.path), result)


def test_a_run_in_progress_is_left_alone(tmp_path):
    run = Run(load_experiment(pairs_file(tmp_path)))
    next(event for event in run if run.result.path)
    assert [each.state for each in history.past_runs()] == ["running"]
    with pytest.raises(InputError, match="still running"):
        history.delete(run.result.path)
    assert main(["resume", str(run.result.path)]) == 2
    assert run.finish().status == "finished"
