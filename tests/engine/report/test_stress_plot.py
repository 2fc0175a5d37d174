import pytest

from asymmetry.engine.audit.stress import StressCurve
from asymmetry.engine.report.stress import stress_panel, stress_sheet
from samples import IMAGES, bound, kind_of


def curve_of(kind):
    (symmetry,) = bound(IMAGES, kind).values()
    return StressCurve(
        "s", symmetry.dial, {"a": (ones := [1.0] * len(symmetry.dial.values)), "b": ones}, 9, False
    )


@pytest.mark.parametrize(
    ("kind", "style"),
    [
        (kind_of("flip"), "points"),
        (kind_of("rotate", steps=4), "points"),
        (kind_of("brightness"), "marked line"),
    ],
)
def test_separate_steps_are_not_joined(kind, style):
    assert {each.style for each in stress_panel(curve_of(kind)).series} == {style}


def test_the_table_keeps_its_released_headings():
    assert stress_sheet([curve_of(kind_of("flip"))]).headers[:3] == ["Symmetry", "Measure", "Amount"]
