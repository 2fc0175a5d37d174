"""`asymmetry history`"""

import json
from argparse import Namespace
from pathlib import Path

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.results import history
from asymmetry.engine.results.autosave import runs_folder


def main(options: Namespace) -> int:
    changes = options.delete or options.restore or options.rename is not None or options.note is not None
    if options.run is None:
        if changes:
            raise InputError("Say which run, as in: asymmetry history FILE --rename NAME")
        _list(as_objects=options.json)
        return 0
    path = Path(options.run) if Path(options.run).is_file() else runs_folder() / options.run
    if options.restore:
        history.restore(path.name)
    if options.rename is not None or options.note is not None:
        history.annotate(path, title=options.rename, note=options.note)
    if options.delete:
        history.delete(path)
    if not changes:
        raise InputError(f"Say what to do with {options.run}: --rename, --note, --delete or --restore.")
    return 0


def _list(*, as_objects: bool) -> None:
    runs = history.past_runs()
    if as_objects:
        known = (each.summary.model_dump(exclude={"owner"}) if each.summary else {} for each in runs)
        print(
            json.dumps(
                [
                    own | {"path": str(each.path), "state": each.state}
                    for each, own in zip(runs, known, strict=True)
                ]
            )
        )
        return
    rows = [
        [each.path.name, each.name, each.state, each.outcome, each.summary.note if each.summary else ""]
        for each in runs
    ]
    print(
        Sheet("", ["File", "Name", "State", "Verdict", "Note"], rows).aligned() if rows else "",
        f"The runs are in {runs_folder()}",
        sep="",
    )
