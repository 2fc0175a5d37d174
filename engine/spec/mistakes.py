"""Turns pydantic's findings into sentences that name the key and the fix."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from asymmetry.engine.core.errors import suggestion
from asymmetry.engine.core.phrases import shortened
from asymmetry.engine.symmetries.kind import Kind
from asymmetry.engine.symmetries.registry import kinds

Location = tuple[int | str, ...]
MOST_MISTAKES = 30


def explain(error: ValidationError, model: type[BaseModel], document: Mapping[str, Any]) -> str:
    """One line for each of the first mistakes that `model` found in `document`."""
    findings = error.errors(include_url=False)[:MOST_MISTAKES]
    misspelled = {finding["loc"][:-1] for finding in findings if finding["type"] == "extra_forbidden"}
    problems: dict[str, list[str]] = {}
    for finding in findings:
        table, owner, rest = _table_of(finding["loc"], model, document)
        key = str(rest[0])[:80] if rest else ""
        if finding["type"] == "too_short" and any(
            _inside(other["loc"], finding["loc"]) for other in findings
        ):
            continue  # Only short because its items were refused.
        if finding["type"] == "missing" and finding["loc"][:-1] in misspelled:
            continue
        if finding["type"] == "extra_forbidden":
            problems[f'{table}"{key}" is not a key. {suggestion(key, owner.model_fields)}'] = []
        elif finding["type"] == "missing":
            problems[f'{table}"{key}" is missing. {owner.model_fields[key].description or "Add it."}'] = []
        elif finding["type"] == "value_error":
            problems[
                table + (f'"{key}": ' if key else "") + finding["msg"].removeprefix("Value error, ")
            ] = []
        else:
            start = f'{table}"{key}" is {_shown(finding["input"])}, but' if key else f"{table}this"
            problems.setdefault(start, []).append(_expectation(finding))
    return "\n".join(
        f"{start} {', or '.join(dict.fromkeys(wanted))}." if wanted else start
        for start, wanted in problems.items()
    )


def _inside(inner: Location, outer: Location) -> bool:
    return len(inner) > len(outer) and inner[: len(outer)] == outer


def _table_of(
    location: Location, model: type[BaseModel], document: Mapping[str, Any]
) -> tuple[str, type[BaseModel], Location]:
    """The TOML table that holds the mistake, its model, and the path within it."""
    match location:
        case ("symmetry", int(position), *rest):
            entry = document["symmetry"][position]
            entry = entry if isinstance(entry, dict) else {}
            name = f" ({_shown(str(entry['name']))})" if entry.get("name") else ""
            return (
                f"[[symmetry]] {position + 1}{name}: ",
                kinds().get(str(entry.get("kind")), Kind),
                tuple(rest),
            )
        case (str(key), *rest) if key in model.model_fields and isinstance(document.get(key), dict):
            inner = model.model_fields[key].annotation
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                return f"[{key}]: ", inner, tuple(rest)
    return "", model, location


def _shown(value: object) -> str:
    text = f'"{value}"' if isinstance(value, str) else str(value)
    return shortened(text, 60)


def _expectation(finding: Mapping[str, Any]) -> str:
    limits = finding.get("ctx", {})
    match finding["type"]:
        case "tuple_type":
            return (
                "should be [[symmetry]] tables" if finding["loc"] == ("symmetry",) else "should be a [list]"
            )
        case "model_type" | "dict_type":
            return "should be a [table]"
        case "path_type" | "string_type":
            return 'should be "text in quotes"'
        case "less_than_equal":
            return f"the limit is {limits['le']:,}".removesuffix(".0")
        case "int_parsing_size":
            return "that is too large a number"
        case "too_short":
            return f"should have at least {limits['min_length']} item(s)"
        case "too_long":
            return f"should have at most {limits['max_length']} items"
    return (
        str(finding["msg"])
        .removeprefix("Input ")
        .removeprefix("String ")
        .partition(", unable")[0]
        .replace("'", '"')
    )
