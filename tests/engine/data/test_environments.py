"""Marking a column or a folder level as the environment, and what is said about it."""

import numpy as np
import pytest
from PIL import Image

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.data.environments import compared_environments
from asymmetry.engine.data.load import load_dataset
from asymmetry.engine.data.spec import DataSpec


def pictures(root, *folders):
    for shade, folder in enumerate(folders):
        (root / folder).mkdir(parents=True)
        for name in "abc":
            Image.new("L", (4, 4), 10 * shade).save(root / folder / f"{name}.png")
    return root


def table(tmp_path, sizes, label=lambda site, row: "yn"[row % 2]):
    rows = [f"{row / 7},{site},{label(site, row)}" for site, size in sizes.items() for row in range(size)]
    (tmp_path / "sites.csv").write_text("\n".join(["x,site,class", *rows]))
    return load_dataset(DataSpec(path=tmp_path / "sites.csv", label="class", environment="site"))


@pytest.mark.parametrize("test", [("cat", "dog"), ("east/cat", "east/dog")])
def test_the_first_folder_level_can_be_the_environment(tmp_path, test):
    pictures(tmp_path / "train", "north/cat", "north/dog", "south/cat", "south/dog")
    data = load_dataset(DataSpec(path=pictures(tmp_path / "test", *test).parent, environment="Level 1"))
    assert (data.schema.classes, data.environments) == (("cat", "dog"), ("north", "south"))
    assert (data.train.y[::3].tolist(), data.train.environments[::3].tolist()) == ([0, 1, 0, 1], [0, 0, 1, 1])
    assert data.test.y[::3].tolist() == [0, 1]
    assert data.manifest.roles == {"split": "split", "environment": "level 1", "label": "level 2"}


def test_the_second_folder_level_can_be_the_environment(tmp_path):
    data = load_dataset(
        DataSpec(
            path=pictures(tmp_path, "cat/north", "cat/south", "dog/north", "dog/south"), environment="level 2"
        )
    )
    assert (data.train.y[::3].tolist(), data.train.environments[::3].tolist()) == ([0, 0, 1, 1], [0, 1, 0, 1])


def test_a_level_that_is_not_there_names_the_file(tmp_path):
    with pytest.raises(InputError, match=r"class/environment/image, but dog/a.png lies in too few"):
        load_dataset(DataSpec(path=pictures(tmp_path, "cat/north", "dog"), environment="level 2"))


@pytest.mark.parametrize(
    ("sizes", "warning", "compared"),
    [
        ({"p": 80}, 'from the environment "p", so none can be compared', ()),
        ({"p": 80, "q": 9}, "Fewer than two environments have 30 examples", ()),
        ({"p": 80, "q": 4, "r": 40}, '1 environment has fewer than 30 examples: "q" (4)', ("p", "r")),
        (
            {f"s{at:02}": 70 - at for at in range(34)},
            "Only the 32 largest",
            tuple(f"s{at:02}" for at in range(32)),
        ),
    ],
)
def test_environments_that_cannot_be_compared_are_named(tmp_path, sizes, warning, compared):
    data = table(tmp_path, sizes)
    names, places = compared_environments(data)
    assert warning in " ".join(data.notes) and names == compared
    if compared:
        assert np.bincount(places).tolist()[:-1] == [sizes[name] for name in compared]


def test_a_class_that_an_environment_lacks_is_named(tmp_path):
    data = table(tmp_path, {"p": 40, "q": 40}, lambda site, row: "yn"[row % 2 * (site == "p")])
    assert 'The environment "q" has no example of "n"' in " ".join(data.notes)


def test_one_column_as_both_group_and_environment_is_warned_of(tmp_path):
    assert not table(tmp_path, {"p": 40, "q": 40}).notes
    data = load_dataset(
        DataSpec(path=tmp_path / "sites.csv", label="class", environment="site", group="site")
    )
    assert "whole environments are held out" in " ".join(data.notes)
