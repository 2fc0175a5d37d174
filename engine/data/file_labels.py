"""The labels, groups and environments of recordings and sounds: from folders, names, or a table of files."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress
from pathlib import PurePosixPath

from asymmetry.engine.core.errors import suggestion
from asymmetry.engine.core.phrases import count, quoted, some, some_quoted
from asymmetry.engine.data.listings import Listed, Listing, rows_for
from asymmetry.engine.data.parts import held_among, part_named
from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.recordings.vocabulary import LABEL, PERSON, is_named
from asymmetry.engine.data.tables.split_column import note_split, split_candidates
from asymmetry.engine.data.words import Names, Words, found_in, match, tidy

_SOMEONE = re.compile(r"(s|p|u|sub|subj|subject|user|person|participant|patient|speaker|spk|actor)[\W_]?\d+")
_LEVEL = re.compile(r"\s*level\s+([1-9])\s*", re.IGNORECASE)
_EXAMPLE = "For 7_anna_2.wav, '^([^_]+)_' finds 7."
_STEM, MOST_CLASS_FILES = r"^(.+)\.", 50
SHOWN_FILES, SHOWN_VALUES, MOST_FIELDS = 12, 4, 8


class FileLabels:
    """A source is a column of a listing, "level 1" and so on for a folder, or a pattern on the name."""

    KEYS = ("label", "group", "environment")

    def __init__(self, names: Sequence[str], listings: Mapping[str, Listing], reading: Reading) -> None:
        """`listings` are tables that lie among the files, and may have a row for each."""
        self._reading = reading
        self.names = sorted(names) if reading.purpose == "predict" else self._own_part(sorted(names))
        self._listed: dict[str, Listed] = {}
        """By column, the table that has it."""
        for name, listing in listings.items() if reading.purpose != "predict" else ():
            if listed := rows_for(self.names, names, name, listing):
                reading.note(f"{name} lists the files, and was read for their labels.")
                self._listed = dict.fromkeys(listed.columns, listed) | self._listed
            elif not part_named(name):
                reading.note(f"Left out {name}, as no column of it names the files.")
        self._columns = {column: listed.columns[column] for column, listed in self._listed.items()}
        self._keep_marked_part()
        top = _wrapping(self.names)
        self._paths = [name[top:] for name in self.names]
        reading.outline.files = tuple(self._paths[:SHOWN_FILES])

    def words(self, without: Collection[str] = ()) -> dict[str, Words | None]:
        """For each file, by key. The files' own columns hold the keys in `without`."""
        reading = self._reading
        if reading.purpose == "predict":
            return {}
        sources = {key: getattr(reading.spec, key) for key in self.KEYS if key not in without}
        if reading.schema:
            found = {key: self._if_all_have(source) for key, source in sources.items() if key != "label"}
            return found if "label" in without else found | {"label": self._test_labels()}
        offered = self._offered()
        reading.outline.patterns = {
            key: tuple(each.spellings[:SHOWN_VALUES]) for key, each in offered.items()
        }
        for source in sources.values():
            offered.pop(source, None)
        if "label" not in without:
            sources["label"] = reading.guesses["label"] = sources["label"] or self._guessed_label(offered)
            offered.pop(sources["label"], None)
        found = {key: self._found(key, source) for key, source in sources.items() if source}
        if (at := Names(self._listed).find(sources.get("label") or "")) is not None:
            column = list(self._listed)[at]
            self._listed[column].check_absent(column, reading)
        if "group" in sources and not sources["group"]:
            self._propose_group(offered, found.get("label"))
        return found

    def _own_part(self, names: list[str]) -> list[str]:
        """Past a train and a test folder. "train" alone, or among other names, is a class."""
        reading, top = self._reading, _wrapping(names)
        folders = {name[top:].partition("/")[0] for name in names}
        parts = {part_named(folder): folder for folder in sorted(folders)}
        if None in parts or "train" not in parts or len(parts) < len(folders) or len(parts) < 2:
            return names
        held = parts.get("test") or parts["validation"]
        if reading.purpose == "train":
            reading.has_test_part = True
            reading.note(f"The folder {quoted(held)} is the test data.")
            if len(parts) > 2:
                reading.note(f"Did not use the folder {quoted(parts['validation'])}.")
        chosen = held if reading.purpose == "test" else parts["train"]
        return [name for name in names if name[top:].startswith(f"{chosen}/")]

    def _keep_marked_part(self) -> None:
        """Where no folders do, a column may say which files are for testing."""
        reading = self._reading
        for column in [] if reading.has_test_part else split_candidates(list(self._columns), reading):
            words = self._columns[column]
            if held := held_among(words.counts()):
                note_split(column, held, reading)
                keep = (words.recode(dict.fromkeys(held, 0)) == 0) == (reading.purpose == "test")
                self.names = list(compress(self.names, keep))
                self._columns = {key: each.take(keep) for key, each in self._columns.items() if key != column}
                return

    def _offered(self) -> dict[str, Words]:
        """The sources that sort the files into several sets: columns, then folders, then parts of names."""
        depth = min(path.count("/") for path in self._paths)
        stems = [PurePosixPath(path).stem for path in self._paths]
        sources = [*self._columns, *(f"level {level + 1}" for level in range(max(1, depth)))]
        marks = [each for each in "_- ." if all(each in stem for stem in stems)]
        if mark := min(marks, key=lambda each: each != "." or not re.match(r"\D+\.", stems[0]), default=None):
            fields = min(MOST_FIELDS, 1 + min(stem.count(mark) for stem in stems))
            field, rest = (r"[^.]*\.", "[^.]+") if mark == "." else (f"[^{mark}]*{mark}", f"[^{mark}.]+")
            sources += [f"^{field * at}({rest})" for at in range(fields)]
        else:
            sources.append(r"^([^\d.]+)")
        found = {source: self._looked_up(source) for source in sources}
        return {key: each for key, each in found.items() if 2 <= len(each.spellings) <= len(self.names) / 2}

    def _guessed_label(self, offered: Mapping[str, Words]) -> str:
        likely = [source for source, words in offered.items() if not _is_person(source, words)]
        # Of two columns for the label, that with words tells more than that with codes.
        named = sorted(
            (each for each in likely if each in self._columns and is_named(each, LABEL)),
            key=lambda each: offered[each].spellings[0].isdigit(),
        )
        if not (sources := named or likely):
            if len(self._looked_up("level 1").spellings) > 1:
                return "level 1"
            stems = self._looked_up(_STEM).spellings
            if 1 < len(stems) == len(self.names) <= MOST_CLASS_FILES and not re.search(r"\d", "".join(stems)):
                self._reading.note(f"Took the name of each file as its class: {some_quoted(stems)}.")
                return _STEM
            raise self._reading.error(
                "neither the files' folders nor their names show classes. Give each class a folder, or set "
                f'"label" to a column or to a pattern on the names. {_EXAMPLE}'
            )
        if sources[0] != "level 1" or len(likely) > 1:
            self._reading.note(
                f"Took the label from {self._in_words(sources[0])}: "
                f'{some_quoted(offered[sources[0]].spellings)}. Set "label" to choose another.'
            )
        return sources[0]

    def _propose_group(self, offered: Mapping[str, Words], labels: Words | None) -> None:
        """A person's name or number, or else words that go with several classes."""

        def crosses(words: Words) -> bool:
            pairs = set(zip(words.codes.tolist(), labels.codes.tolist(), strict=True)) if labels else ()
            return len(pairs) > len(words.spellings) > 2 and not any(map(str.isdigit, words.spellings))

        people = [source for source, words in offered.items() if _is_person(source, words)]
        if source := next(iter(people or [each for each in offered if crosses(offered[each])]), None):
            self._reading.outline.proposals["group"] = source
            self._reading.note(
                f"If {some_quoted(offered[source].spellings, 3)} are people or devices, set "
                f"group = '{source}' to see how the model does on a new one."
            )

    def _in_words(self, source: str) -> str:
        if source in self._columns:
            return f"the column {quoted(source)}"
        return f"the folders at {source}" if _LEVEL.fullmatch(source) else f"the names, by '{source}'"

    def _test_labels(self) -> Words:
        """A test set may lie in other folders than the training data, so its classes are looked for."""
        schema = self._reading.schema
        assert schema is not None
        if schema.label and not _LEVEL.fullmatch(schema.label) and self._if_all_have(schema.label):
            return self._looked_up(schema.label)
        folders = [[tidy(each) for each in name.split("/")[:-1]] for name in self.names]
        known = match({each for own in folders for each in own}, schema.classes)
        labels = Words.of(next((each for each in own if each in known), "".join(own[-1:])) for own in folders)
        return labels if known or not schema.label else self._found("label", schema.label)

    def _if_all_have(self, source: str | None) -> Words | None:
        try:
            words = self._looked_up(source) if source else None
        except re.error:  # It named a column of the training data.
            return None
        return words if words and (words.codes >= 0).all() else None

    def _found(self, key: str, source: str) -> Words:
        try:
            words = self._looked_up(source)
        except re.error as error:
            raise self._reading.error(
                f"{key} = '{source}' is no column, and no regular expression: {error}. {_EXAMPLE}"
            ) from error
        lacking = [path for path, code in zip(self._paths, words.codes.tolist(), strict=True) if code < 0]
        is_pattern = Names(self._columns).find(source) is None and not _LEVEL.fullmatch(source)
        if lacking and (is_pattern or len(lacking) == len(self._paths)):
            columns = [*self._columns, *(each.name for each in self._reading.outline.columns)]
            hint = f"Nor is it a column. {suggestion(source, columns)}" if columns else _EXAMPLE
            raise self._reading.error(f"{key} = '{source}' finds nothing in the name {lacking[0]}. {hint}")
        if lacking:
            self._reading.note(f"{count(len(lacking), 'file has', 'files have')} no {key}: {some(lacking)}.")
        return words

    def _looked_up(self, source: str) -> Words:
        self._reading.check()
        if (column := Names(self._columns).find(source)) is not None:
            return list(self._columns.values())[column]
        if level := _LEVEL.fullmatch(source):
            place = int(level[1])
            return Words.of(tidy("".join(path.split("/")[:-1][place - 1 : place])) for path in self._paths)
        form = re.compile(source)
        return Words.of(tidy(found_in(path, form) or "") for path in self._paths)


def _wrapping(names: Sequence[str]) -> int:
    """The length of the folders that all these sorted names start with."""
    ends = (at + 1 for at, letter in enumerate(names[0]) if letter == "/")
    return max((end for end in ends if names[-1].startswith(names[0][:end])), default=0)


def _is_person(source: str, words: Words) -> bool:
    return is_named(source, PERSON) or all(_SOMEONE.fullmatch(each.lower()) for each in words.spellings)
