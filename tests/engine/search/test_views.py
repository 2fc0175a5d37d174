import pytest
import torch

from asymmetry.engine.api import Context
from asymmetry.engine.search.orbit.views import Views
from samples import IMAGES, SERIES, bound, examples_for, kind_of


def orbit(schema, *kinds):
    symmetries, x = bound(schema, *kinds), examples_for(schema, 64)
    return x, Views(symmetries, Context(schema)).orbit(x, dict.fromkeys(symmetries, 1), torch.Generator())


def test_a_small_join_is_listed_whole_with_the_observed_view_first():
    x, views = orbit(IMAGES, kind_of("rotate"), kind_of("flip"))
    assert torch.equal(views[0], x) and len(views.unique(dim=0)) == len(views) == 8


@pytest.mark.parametrize(
    ("schema", "kind"), [(IMAGES, kind_of("rotate", steps="any")), (SERIES, kind_of("time_warp"))]
)
def test_sharpness_does_not_give_the_observed_view_away(schema, kind):
    x, views = orbit(schema, kind)
    middle = (..., *(slice(size // 3, -size // 3) for size in schema.shape[1:]))
    sharp, observed, others = (float(each[middle].diff().std()) for each in (x, views[0], views[1:]))
    assert observed == pytest.approx(others, rel=0.1) and observed < 0.8 * sharp


def test_nor_do_corners_or_values_that_no_pixel_has():
    _, views = orbit(IMAGES, kind_of("rotate", steps="any"), kind_of("brightness"))
    assert views[..., 0, 0].abs().max() == 0 and views.max() == 1
