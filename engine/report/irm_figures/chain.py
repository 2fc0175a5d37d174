"""Figure 4: the errors of ERM, ICP and IRM on the weights of the chain model."""

from asymmetry.engine.report.figure import Figure, Panel, Request, Series
from asymmetry.engine.report.irm_figures.chain_model import METHODS, SETTINGS, errors

CAPTION = (
    "Five causes and five effects of Y, in three environments; one draw of the data. F or P: without or with "
    "a hidden confounder. O or E: the environment sets the noise of the effects, or that of Y. U or S: the "
    "inputs as they are, or scrambled. Lower is better, and a missing bar is an error of 0."
)
PARTS = ("The causal weights", "The non-causal weights")


def figure(request: Request) -> Figure:
    found, places = errors(request), range(len(SETTINGS))
    panels = (
        Panel(
            title,
            "setting",
            "mean squared error",
            tuple(
                Series(
                    method,
                    places,
                    [found[each][method][part] for each in SETTINGS],
                    "striped bars" if part else "bars",
                )
                for method in METHODS
            ),
            (1e-4, 3),
            log_y=True,
            categories=SETTINGS,
        )
        for part, title in enumerate(PARTS)
    )
    return Figure(CAPTION, tuple(panels))
