"""The records in a JSON document: a plain list, or the export of a tool for labelling or logging."""

from collections import defaultdict
from typing import Any

Record = dict[str, Any]


def records_of(document: Any) -> list[Record]:
    """Empty where it has none."""
    match document:
        case [{"data": dict(), "annotations": list()}, *_]:
            return _label_studio(document)
        case [dict(), *_]:
            return list(document)
        case {"payload": {"values": list(), "sensors": list()} as payload}:
            return _edge_impulse_sample(payload)
        case {"files": [{"path": _, "label": _}, *_] as files}:
            return [{"path": each["path"], "label": _edge_impulse_label(each)} for each in files]
        case {"images": list(), "annotations": list(), "categories": list()}:
            return _coco(document)
        case dict():
            return _by_key(document)
    return []


def _by_key(document: Record) -> list[Record]:
    """A wrapped list of records, a list for each column, or a label for each file."""
    lists = [each for each in document.values() if isinstance(each, list) and each]
    if len(wrapped := [each for each in lists if isinstance(each[0], dict)]) == 1:
        return wrapped[0]
    if (
        len(lists) == len(document)
        and len({len(each) for each in lists}) == 1
        and "." not in "".join(document)
    ):
        return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if all("." in key for key in document):
        return [
            {"file": key} | (each if isinstance(each, dict) else {"label": each})
            for key, each in document.items()
        ]
    return []


def _label_studio(tasks: list[Record]) -> list[Record]:
    """A column for each question. If there is only one, it is the label."""
    answers = list(map(_answers, tasks))
    if len({name for each in answers for name in each}) == 1:
        answers = [{"label": next(iter(each.values()), [])} for each in answers]
    return [task["data"] | each for task, each in zip(tasks, answers, strict=True)]


def _answers(task: Record) -> Record:
    """Of several annotations, the ground truth or else the first holds."""
    done = [each for each in task["annotations"] if not each.get("was_cancelled")]
    answers = defaultdict(set)
    for result in max(done, key=lambda each: bool(each.get("ground_truth")))["result"] if done else ():
        given = result.get("value", {}).get(result["type"], [])
        for each in given if isinstance(given, list) else [given]:
            answers[result["from_name"]].add("/".join(each) if isinstance(each, list) else str(each))
    return {name: sorted(each) for name, each in answers.items()}


def _edge_impulse_sample(payload: Record) -> list[Record]:
    names, step = [each["name"] for each in payload["sensors"]], payload["interval_ms"] / 1000
    return [
        {
            "time": round(at * step, 9),
            **dict(zip(names, row if isinstance(row, list) else [row], strict=True)),
        }
        for at, row in enumerate(payload["values"])
    ]


def _edge_impulse_label(file: Record) -> list[str]:
    if boxes := file.get("boundingBoxes"):
        return sorted({each["label"] for each in boxes})
    return [file["label"]["label"]] if file["label"].get("type") == "label" else []


def _coco(document: Record) -> list[Record]:
    """A record for each class in each image."""
    names = {each["id"]: each["name"] for each in document["categories"]}
    classes = defaultdict(set)
    for each in document["annotations"]:
        classes[each["image_id"]].add(names[each["category_id"]])
    return [
        {"file": image["file_name"], "label": name}
        for image in document["images"]
        for name in sorted(classes[image["id"]]) or [""]
    ]
