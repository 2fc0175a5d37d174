"""Which folder of an image's path is its class, and which its environment."""

from collections.abc import Sequence

from asymmetry.engine.data.reading import Reading
from asymmetry.engine.data.words import Words, tidy

LEVELS = ("level 1", "level 2")


def level_of(environment: str | None) -> int:
    """0 where the environment is no folder level."""
    spelling = " ".join((environment or "").lower().split())
    return LEVELS.index(spelling) + 1 if spelling in LEVELS else 0


def classes_and_environments(paths: Sequence[str], reading: Reading) -> tuple[Words, Words | None]:
    """The paths start in the folder that holds the classes or, at level 1, the environments."""
    level, shallow = (
        level_of(reading.spec.environment),
        next((each for each in paths if each.count("/") < 2), None),
    )
    first = Words.of(path.split("/", 1)[0] for path in paths)
    reading.check()
    if shallow is not None:
        if level and not reading.schema:
            layout = "environment/class/image" if level == 1 else "class/environment/image"
            raise reading.error(
                f'environment = "level {level}" needs paths like {layout}, but {shallow} is one folder deep. '
                'Move it, or change "environment".'
            )
        return first, None
    second = Words.of(path.split("/", 2)[1] for path in paths)
    reading.check()
    reading.outline.levels = (tuple(first.spellings), tuple(second.spellings))
    if reading.schema:
        # A test set is often one environment, and then starts with its classes.
        known = {name.casefold() for name in reading.schema.classes}
        starts_with_classes = all(tidy(name).casefold() in known for name in first.spellings)
        return (second if level == 1 and not starts_with_classes else first), None
    return (second, first) if level == 1 else (first, second if level else None)
