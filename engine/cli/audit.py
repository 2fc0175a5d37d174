"""`asymmetry audit`"""

import json
import sys
from argparse import Namespace
from dataclasses import replace

from asymmetry.engine.cli.watching import progress_bar
from asymmetry.engine.core.allocator import keep_freed_memory
from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report import audit as tables
from asymmetry.engine.report.inputs import require_no_input
from asymmetry.engine.results import audit_words
from asymmetry.engine.results.autosave import Autosave
from asymmetry.engine.results.phrases import listed
from asymmetry.engine.results.result import Result
from asymmetry.engine.runs.auditing import opened
from asymmetry.engine.runs.auditor import Auditor
from asymmetry.engine.runs.sources import located

PAST_THE_THRESHOLD = 1


def main(options: Namespace) -> int:
    if options.fail_above is not None and not 0 <= options.fail_above <= 1:
        raise InputError("--fail-above is a share of the predictions, from 0 to 1. For 5%, give 0.05.")
    if options.symmetries and not options.mend:
        raise InputError("--symmetries says which to mend. Add --mend FILE.")
    result = _audited(options)
    assert result.audit
    failing = (
        [] if options.fail_above is None else [each.name for each in result.audit.failing(options.fail_above)]
    )
    if options.json:
        print(json.dumps(audit_words.as_json(result.audit, result.path) | {"failing": failing}))
    else:
        sheets = (each(result) for each in (tables.overview, tables.mending))
        lines = [
            audit_words.headline(result.audit),
            *audit_words.details(result.audit),
            f"Saved to {result.path}",
        ]
        print(*(each.aligned() for each in sheets if each.rows), *lines, sep="\n")
    if failing:
        print(f"asymmetry: the model fails the audit on {listed(failing)}.", file=sys.stderr)
    return PAST_THE_THRESHOLD * bool(failing)


def _audited(options: Namespace) -> Result:
    source = opened(options.source)
    if isinstance(source, Result):
        if options.out and not source.audit:  # An audit keeps a run's verdicts, but not its model.
            require_no_input(options.out, filter(None, [source.path]))
        source = replace(source, experiment=located(source.experiment, options.data))
    else:
        source = located(source, options.data)
    saving = Autosave("audit", options.out)
    keep_freed_memory()
    with progress_bar() as show:
        auditor = Auditor(options.model, source, None, {}, options.device, options.allow_code, progress=show)
        if options.mend:
            auditor.require_exportable(options.mend)
        try:
            if options.mend:
                saving.checkpoint(auditor.result, goes_on=False)
                (mended := auditor.mend(options.symmetries)).save(options.mend)
                auditor.with_mending(mended)
        finally:  # A model that cannot be mended has still been audited.
            saving.finish(auditor.result)
    return auditor.result
