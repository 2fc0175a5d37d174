import csv
import re
from base64 import b64decode
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from asymmetry.engine.api import InputError, Run, export, load_experiment, read_result
from asymmetry.engine.cli import main
from asymmetry.engine.report.sheet import Sheet
from asymmetry.engine.search.fits import WATCHED
from asymmetry.engine.spec.events import HypothesisScored
from samples import pairs_dataset, pairs_experiment, pairs_file, swap

NAMES = ("=1+1", r"<b>$\input{x}&_%$")
PINNED = Path(__file__).parents[1] / "results"


@pytest.fixture(scope="module")
def result():
    symmetries = [swap("a", "b", name=NAMES[0]), swap("c", "d", name=NAMES[1])]
    experiment = pairs_experiment(
        name="<script>", symmetry=symmetries, search={"steps": 80}, training={"steps": 24}
    )
    found = Run(experiment, dataset=pairs_dataset(), save=False).finish()
    found.note = "<img src=http://elsewhere>"
    return found


def test_the_report_stands_alone_and_names_stay_text(result, tmp_path):
    export(result, tmp_path / "r.html")
    page, tags, words = HTMLParser(), [], []
    page.handle_starttag, page.handle_data = (
        lambda tag, attributes: tags.append((tag, dict(attributes))),
        words.append,
    )
    page.feed((tmp_path / "r.html").read_text(encoding="utf-8"))
    assert not {tag for tag, _ in tags} & {"b", "script", "link", "a"}
    assert {*NAMES, "<script>", result.note, "Verdict", "Evidence", "Settings"} <= set(words)
    pictures = [
        attributes["src"].removeprefix("data:image/svg+xml;base64,")
        for tag, attributes in tags
        if tag == "img"
    ]
    assert len(pictures) == 5 and all(
        ElementTree.fromstring(b64decode(each)).tag.endswith("svg") for each in pictures
    )


def test_names_stay_text_in_csv_and_latex(result, tmp_path):
    for name in ("t.csv", "t.tex"):
        export(result, tmp_path / name, "evidence")
    rows = list(csv.reader((tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["Symmetry", "'=1+1", NAMES[1]]
    latex = (tmp_path / "t.tex").read_text(encoding="utf-8")
    assert r"\textless{}b\textgreater{}\$\textbackslash{}input\{x\}\&\_\%\$ & " in latex
    assert {len(re.findall(r"(?<!\\)&", line)) for line in latex.splitlines() if line.endswith(r"\\")} == {6}


def test_numbers_stay_numbers_in_csv():
    sheet = Sheet("", ["@name", "nats"], [["1,000", "-1,234.5"], [" =A1", "-0.5"], ["-2+3", "–"]])
    assert sheet.csv() == "'@name,nats\n\"1,000\",-1234.5\n' =A1,-0.5\n'-2+3,–\n"


def test_a_plot_comes_in_three_forms_for_print(result, tmp_path):
    for ending in ("png", "svg", "pdf"):
        export(result, tmp_path / f"p.{ending}", "lattice")
    assert round(Image.open(tmp_path / "p.png").info["dpi"][0]) == 300
    assert ElementTree.parse(tmp_path / "p.svg").getroot().tag.endswith("svg")
    pdf = (tmp_path / "p.pdf").read_bytes()
    assert (
        pdf.startswith(b"%PDF")
        and b"/Type3" not in pdf
        and b"/Image" not in pdf.replace(b"/ImageB /ImageC /ImageI", b"")
    )


@pytest.mark.parametrize(
    ("name", "what", "message"),
    [
        ("p.jpg", None, "Use one of"),
        ("p.png", None, "Say which plot"),
        ("t.csv", "evidenc", 'Did you mean "evidence"'),
        ("t.csv", "methods", "empty for this result"),
        ("r.html", "evidence", "names a table or a plot"),
    ],
)
def test_a_wrong_request_is_explained(result, tmp_path, name, what, message):
    with pytest.raises(InputError, match=message):
        export(result, tmp_path / name, what)


def test_an_earlier_result_with_environments_exports(tmp_path):
    assert (
        main(["export", str(PINNED / "format3" / "search.h5"), str(tmp_path / "m.svg"), "--what", "methods"])
        == 0
    )
    assert main(["export", str(PINNED / "format3" / "search.h5"), str(tmp_path / "e.toml")]) == 0
    assert (
        load_experiment(tmp_path / "e.toml").symmetry
        == read_result(PINNED / "format3" / "search.h5").experiment.symmetry
    )


def test_a_class_s_confusion_and_mistakes_are_those_of_its_accuracy(result):
    test = pairs_dataset().test
    for scored in result.all(HypothesisScored):
        right = sum(count for label, said, count in scored.confusion if label == said)
        assert sum(each[2] for each in scored.confusion) == WATCHED and right / WATCHED == scored.held_out
        assert len(scored.mistakes) == min(12, WATCHED - right)
        assert all(test.y[each.example] == each.label != each.predicted for each in scored.mistakes)


def test_stress_shows_the_model_hold_where_the_plain_network_falls(tmp_path, capsys):
    known = [swap("a", "b", depends="yes"), swap("c", "d", depends="no")]
    experiment = load_experiment(pairs_file(tmp_path, 400, symmetry=known, training={"steps": 150}))
    result = Run(experiment, out=tmp_path / "r.h5").finish()
    assert main(["stress", str(tmp_path / "r.h5"), "--symmetries", "cd"]) == 0
    as_is, swapped = (
        [float(cell) for cell in row[3:]]
        for row in list(csv.reader(capsys.readouterr().out.splitlines()))[1:]
    )
    simulated = result.finished.simulated[1]
    assert as_is[0] == pytest.approx(simulated.model, abs=1e-3) and as_is[1] > 0.9
    assert swapped[0] == as_is[0] and swapped[1] < as_is[1] - 0.1
