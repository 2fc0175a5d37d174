"""What a file for sharing leaves out of a result: where its data is, its groups' names, and stray cells.

This computer keeps those, under a random token that the file holds. So a result is whole where it was made.
"""

import os
import re
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from asymmetry.engine.core.files import home
from asymmetry.engine.core.phrases import quoted
from asymmetry.engine.data.spec import IN_MEMORY, DataSpec
from asymmetry.engine.results.card import Breakdown
from asymmetry.engine.results.result import Result
from asymmetry.engine.spec.events import Event, Finished, Started
from asymmetry.engine.spec.experiment_file import paths_in, with_paths

QUOTATION = re.compile(r'(?<!\w)(?<!= )".*?"(?![\w"])', re.DOTALL)
"""A setting's value, as in kind = "table", is none."""
SECONDS_FOR_THE_LOCK = 10


class Withheld(BaseModel):
    paths: dict[str, str] = {}
    """By what the file says in their place."""
    texts: list[str] = []
    """In the order in which `_reworded` meets them."""


def shareable(result: Result, folder: Path | None = None, *, names: bool = False) -> tuple[Result, Withheld]:
    """One run, as a file in this folder may hold it. `names` keeps those of its groups."""
    short = short_paths(paths_in(result.experiment), folder)
    withheld = Withheld(paths={own.as_posix(): str(path) for path, own in short.items()})
    folders = {home(): "…", Path.home(): "~", **{path.parent: "" for path in short}}
    longest_first = sorted((each for each in folders if each != each.parent), key=lambda at: -len(str(at)))
    known = set(map(quoted, _names_in(result)))

    def reword(text: str, group: int | None) -> str:
        withheld.texts.append(text)
        if group is not None:
            return text if names else f"group {group}"
        for each in longest_first:
            text = text.replace(f"{each}{os.sep}", folders[each] and folders[each] + os.sep)
        return QUOTATION.sub(lambda found: found[0] if found[0] in known else '"…"', text)

    return _reworded(_moved(result, short), reword), withheld


def for_report(result: Result, *, names: bool = False) -> Result:
    """With all the runs of its study."""
    first, *others = (shareable(each, names=names)[0] for each in result.runs)
    return replace(first, others=others)


def without_examples(result: Result) -> Result:
    audit = result.audit
    if audit and audit.exhibits:
        bare = {
            key: tuple(each.model_copy(update={"worst": ()}) for each in getattr(audit, key))
            for key in ("symmetries", "joins")
        }
        audit = audit.model_copy(update=bare | {"exhibits": tuple(each[:0] for each in audit.exhibits)})
    others = list(map(without_examples, result.others))
    return replace(result, exhibits={}, mistaken=None, audit=audit, others=others)


def short_paths(paths: Iterable[Path], folder: Path | None = None) -> dict[Path, Path]:
    """Relative to the folder for what lies in it or beside it, and otherwise the bare name. All differ."""
    short: dict[Path, Path] = {}
    for path in (each for each in dict.fromkeys(paths) if each.is_absolute()):
        own = Path(path.name)
        # The way from above the home folder would spell out the user's name.
        if folder and any(
            path.is_relative_to(each) and each not in Path.home().parents and each != each.parent
            for each in (folder, folder.parent)
        ):
            own = Path(os.path.relpath(path, folder))
        short[path] = Path(str(len(short) + 1), own.name) if own in short.values() else own
    return short


def kept(withheld: Withheld) -> str:
    """Its token, which is empty where the application's folder cannot be written."""
    with suppress(OSError, sqlite3.Error), _database() as database:
        text = withheld.model_dump_json().encode(errors="replace")
        database.execute("INSERT OR IGNORE INTO withheld VALUES (?, ?)", (secrets.token_hex(16), text))
        return str(database.execute("SELECT token FROM withheld WHERE text = ?", (text,)).fetchone()[0])
    return ""


def restored(result: Result, folder: Path, token: str) -> Result:
    """A run as read from a file in this folder. Data that has left its place may have moved with it."""
    withheld = Withheld()
    with suppress(OSError, sqlite3.Error, ValidationError), _database() as database:
        for (text,) in database.execute("SELECT text FROM withheld WHERE token = ?", (token,)):
            withheld = Withheld.model_validate_json(text)
    places = {}
    for path in (each for each in paths_in(result.experiment) if each != IN_MEMORY):
        near = Path(os.path.normpath(folder / path))
        before = Path(withheld.paths.get(path.as_posix(), near if withheld == Withheld() else path))
        places[path] = near if os.path.lexists(near) and not os.path.lexists(before) else before
    texts = iter(withheld.texts)
    return _reworded(_moved(result, places), lambda text, _: next(texts, text))


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    home().mkdir(parents=True, exist_ok=True)
    (path := home() / "private.sqlite").touch(mode=0o600)
    with closing(sqlite3.connect(path, timeout=SECONDS_FOR_THE_LOCK)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS withheld (token TEXT PRIMARY KEY, text BLOB UNIQUE)")
        yield database


def _names_in(result: Result) -> list[str]:
    """Those that a result holds anyway, and that a note may therefore quote."""
    names = [*DataSpec.model_fields, *result.experiment.names]
    if started := result.started:
        data = started.data
        names += [*data.file_columns, *(each.name for each in data.columns), *data.channels, data.label or ""]
        names += [*data.classes, *data.vocabulary, *started.environments]
    return names


def _moved(result: Result, places: Mapping[Path, Path]) -> Result:
    def place_of(path: Path) -> Path:
        return places.get(path, path)

    code = {place_of(Path(file)).as_posix(): source for file, source in result.code.items()}
    return replace(result, experiment=with_paths(result.experiment, place_of), code=code)


def _reworded(result: Result, reword: Callable[[str, int | None], str]) -> Result:
    """`reword` gets each sentence that may quote the data, and each group's name with its number."""

    def of_event(event: Event) -> Event:
        if isinstance(event, Started):
            return event.model_copy(update={"notes": tuple(reword(each, None) for each in event.notes)})
        if isinstance(event, Finished):
            return event.model_copy(update={"lacking": reword(event.lacking, None)})
        return event

    def of_breakdown(breakdown: Breakdown) -> Breakdown:
        if breakdown.by != "group":
            return breakdown
        rows = (
            row.model_copy(update={"name": reword(row.name, at)}) for at, row in enumerate(breakdown.rows, 1)
        )
        return breakdown.model_copy(update={"rows": tuple(rows)})

    events, card = list(map(of_event, result.events)), result.card
    card = card and card.model_copy(update={"breakdowns": tuple(map(of_breakdown, card.breakdowns))})
    return replace(result, events=events, card=card, failure=reword(result.failure, None))
