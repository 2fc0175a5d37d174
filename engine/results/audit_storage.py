"""An audit within a result file."""

import h5py

from asymmetry.engine.audit.findings import Audit
from asymmetry.engine.results.plain_hdf5 import Arrays
from asymmetry.engine.results.tables import write_text
from asymmetry.engine.spec.events import Event, Started


def write_audit(group: h5py.Group, audit: Audit) -> None:
    write_text(group, "audit/findings", audit.model_dump_json())
    for place, pairs in enumerate(audit.exhibits):
        group[f"audit/exhibits/{place}"] = pairs


def read_audit(arrays: Arrays, events: list[Event]) -> Audit | None:
    if "audit/findings" not in arrays:
        return None
    audit = Audit.model_validate_json(arrays["audit/findings"].item())
    (schema,) = (each.data for each in events if isinstance(each, Started))
    exhibits = tuple(arrays[f"audit/exhibits/{place}"] for place in range(len(audit.findings)))
    for finding, pairs in zip(audit.findings, exhibits, strict=True):
        if finding.worst and not (
            pairs.dtype.kind in "uf"
            and pairs.size
            and (pairs.shape[:2], pairs.ndim - 2) == ((len(finding.worst), 2), len(schema.shape))
            and (not schema.columns or pairs.shape[2:] == schema.shape)
        ):
            raise ValueError("audit does not match its examples")
    return audit.model_copy(update={"exhibits": exhibits})
