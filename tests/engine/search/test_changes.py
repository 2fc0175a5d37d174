"""Nothing but the change tells a copy from its example."""

import pytest
import torch

from asymmetry.engine.api import Context
from asymmetry.engine.data.tensors import Labelled
from asymmetry.engine.search.changes import Changes
from samples import IMAGES, SERIES, bound, examples_for, kind_of


def views_under(schema, kind, copies=4, x=None):
    (symmetry,), x = bound(schema, kind).values(), examples_for(schema, 512) if x is None else x
    donors = Labelled(x, torch.zeros(len(x), dtype=torch.long))
    return x, Changes(symmetry, Context(schema), copies).beside(x, torch.Generator(), donors)


def test_a_small_group_gives_each_of_its_other_elements_once():
    x, views = views_under(IMAGES, kind_of("rotate"))
    assert torch.equal(views[0], x) and len(views[:, 0].unique(dim=0)) == len(views) == 4


@pytest.mark.parametrize(
    ("schema", "kind"), [(IMAGES, kind_of("rotate", steps="any")), (SERIES, kind_of("time_warp"))]
)
def test_sharpness_does_not_give_the_example_away(schema, kind):
    x, views = views_under(schema, kind)
    middle = (..., *(slice(size // 3, -size // 3) for size in schema.shape[1:]))
    sharp, observed, others = (float(each[middle].diff().std()) for each in (x, views[0], views[1:]))
    assert observed == pytest.approx(others, rel=0.1) and observed < 0.8 * sharp


def test_nor_do_corners_or_values_that_no_pixel_has():
    assert views_under(IMAGES, kind_of("rotate", steps="any"))[1][..., 0, 0].abs().max() == 0
    assert views_under(IMAGES, kind_of("brightness"))[1].max() == 1


def test_copies_reach_as_far_as_the_canonical_form_does():
    sizes = torch.tensor([1.0, 100.0]).repeat(32)[:, None, None]
    _, views = views_under(SERIES, kind_of("gain"), x=sizes * examples_for(SERIES, 64))
    gains = views[1:].std(dim=(2, 3)) / views[0].std(dim=(1, 2))
    assert gains.max() > 50 and gains.min() < 1 / 50
