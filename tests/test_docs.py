"""The manual stays true to the code."""

import re
import runpy
from pathlib import Path

import pytest

from asymmetry.engine import api
from asymmetry.engine.data.spec import DataSpec
from asymmetry.engine.spec.experiment import EnvironmentSettings, SearchSettings, TrainingSettings
from asymmetry.engine.spec.experiment_file import parse_experiment

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in (ROOT / "README.md", *ROOT.glob("docs/*.md"))}
EXPERIMENTS = [
    block for text in PAGES.values() for block in re.findall(r"```toml\n(format = .*?)```", text, re.S)
]


def test_the_reference_of_kinds_is_up_to_date():
    assert (
        PAGES[ROOT / "docs" / "kinds.md"] == runpy.run_path(ROOT / "scripts" / "kinds_reference.py")["page"]()
    )


@pytest.mark.parametrize("text", EXPERIMENTS, ids=range(len(EXPERIMENTS)))
def test_each_experiment_in_the_manual_is_valid(text):
    experiment = parse_experiment(text)
    assert experiment.symmetry or experiment.data.environment


def test_every_setting_and_public_name_is_documented():
    manual = "\n".join(PAGES.values())
    names = [
        *api.__all__,
        *(
            key
            for model in (DataSpec, SearchSettings, TrainingSettings, EnvironmentSettings)
            for key in model.model_fields
        ),
    ]
    assert [name for name in names if not re.search(rf"`{name}\b", manual)] == []


def test_links_lead_somewhere():
    links = [
        (path, target)
        for path, text in PAGES.items()
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text)
    ]
    assert [target for path, target in links if not (path.parent / target).exists()] == []
