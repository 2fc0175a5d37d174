import pytest

from asymmetry.engine.api import InputError, load_experiment
from asymmetry.engine.spec.experiment_file import write_experiment

CONTRACT = """format = 1
name = "Boards"
seed = 0

[data]
path = "train.csv"      # relative to this file
label = "class"
test = "shifted.csv"
environment = "site"
group = "patient"

[search]
score = "evidence"

[[symmetry]]
name = "turn"
kind = "permute_columns"
columns = ["a", "b", "c", "d"]
to = ["b", "c", "d", "a"]
depends = "auto"
"""


@pytest.fixture
def load(tmp_path):
    def written_and_loaded(text, encoding="utf-8"):
        (tmp_path / "boards.toml").write_bytes(text.encode(encoding))
        return load_experiment(tmp_path / "boards.toml")

    return written_and_loaded


def test_the_contract_s_file_loads_with_paths_beside_it(load, tmp_path):
    experiment = load(CONTRACT)
    assert (experiment.data.path, experiment.data.test) == (tmp_path / "train.csv", tmp_path / "shifted.csv")
    assert experiment.symmetry[0].to == ("b", "c", "d", "a")


def test_little_is_required(load):
    experiment = load('format = 1\n[data]\npath = "images"\n[[symmetry]]\nkind = "rotate"\n')
    assert (experiment.name, experiment.names, experiment.symmetry[0].steps) == ("boards", ("rotate",), 4)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed", "sead", '"sead" is not a key. Did you mean "seed"?'),
        ("label", "lable", '[data]: "lable" is not a key. Did you mean "label"?'),
        ("path", "pth", '[data]: "pth" is not a key. Did you mean "path"?'),
        ("[[symmetry]]", "[[symmetries]]", 'Did you mean "symmetry"?'),
        ("[[symmetry]]", "[symmetry]", "should be [[symmetry]] tables"),
        ("columns =", "colums =", '[[symmetry]] 1 ("turn"): "colums" is not a key. Did you mean "columns"?'),
        ("permute_columns", "permute_column", 'Did you mean "permute_columns"?'),
        ("kind", "kinds", '"kinds" is not a key. Did you mean "kind"?'),
        ('"auto"', '"maybe"', '"depends" is "maybe", but should be "auto", "yes" or "no".'),
        (
            '"evidence"',
            '"evidense"',
            '[search]: "score" is "evidense", but should be "evidence" or "published".',
        ),
        ("seed = 0", "seed = -1", '"seed" is -1, but should be greater than or equal to 0.'),
        ('to = ["b", "c", "d", "a"]', "", '"to" is missing.'),
        ('["b", "c", "d", "a"]', '"b"', '"to" is "b", but should be a [list].'),
        ('path = "train.csv"', "", '[data]: "path" is missing.'),
        ("format = 1", "", "Put format = 1"),
        ("format = 1", "format = 2", "newer Asymmetry Lab"),
        ("seed = 0", "seed =\xa00", "non-breaking spaces"),
        ('"Boards"', "Boards", "line 2"),
        ('"Boards"', "“Boards”", "straight quotes"),
        (
            'depends = "auto"',
            '[[symmetry]]\nname = "turn"\nkind = "flip"',
            'Two symmetries are called "turn"',
        ),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_fix(load, old, new, message):
    with pytest.raises(InputError) as raised:
        load(CONTRACT.replace(old, new))
    assert "boards.toml" in str(raised.value)
    assert message in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("path", [r'"new\train.csv"', r'"new\\train.csv"', r"'new\train.csv'"])
def test_a_file_typed_on_windows_means_the_same(load, encoding, path):
    clean = CONTRACT.replace("Boards", "Brettchen für €")
    typed = clean.replace('"train.csv"', path).replace("\n", "\r\n")
    assert load(typed, encoding) == load(clean.replace("train.csv", "new/train.csv"))


def test_a_saved_experiment_can_move_with_its_data(load, tmp_path):
    (tmp_path / "before").mkdir()
    experiment = load(CONTRACT.replace('"train.csv"', '"before/train.csv"'))
    write_experiment(experiment, tmp_path / "before" / "copy.toml")
    (tmp_path / "before").rename(tmp_path / "after")
    assert load_experiment(tmp_path / "after" / "copy.toml").data.path == tmp_path / "after" / "train.csv"


def test_an_unknown_example_suggests_the_nearest():
    with pytest.raises(InputError, match='Did you mean "pendulum"'):
        load_experiment("example:pendelum")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (r'"M\u00e4rz.csv"', "März.csv"),
        (r'"\U0001F427\\a.csv"', "🐧/a.csv"),
        (r'"say \"a\".csv"', 'say "a".csv'),
        (r'"my\data\train.csv"', "my/data/train.csv"),
        (r'"users\ute.csv"', "users/ute.csv"),
    ],
)
def test_a_path_means_what_toml_says_or_else_what_windows_would(load, tmp_path, typed, meant):
    assert load(CONTRACT.replace('"train.csv"', typed)).data.path == tmp_path / meant


def test_text_is_neither_taken_for_a_path_nor_for_a_key(load):
    text = 'path = "a\\\\tb"\n' + "a." * 40 + "[" * 40
    experiment = load(CONTRACT.replace("seed = 0", f'description = """\n{text}"""  # {"{" * 40}'))
    assert experiment.description == text.replace("\\\\", "\\")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a." * 20_000 + "a = 1", "Line 3 has a key of more than 16 parts"),
        ("[" + "'a' . " * 20_000 + "a]", "Line 3 has a key of more than 16 parts"),
        ("seed = " + "[" * 20_000, "Line 3 has brackets more than 16 deep"),
        ("seed = " + "9" * 20_000, "Line 3 has a key or number of more than 1,000"),
        ("#" * 2**22, "limit is 4 MiB"),
        ("training.batch_size = 2_000_000_000", '"batch_size" is 2000000000, but the limit is 100,000.'),
        ("training.steps = 2_000_000_000", "but the limit is 10,000,000."),
    ],
    ids=["key", "table", "brackets", "number", "file", "batch", "steps"],
)
def test_past_a_limit(load, line, message):
    with pytest.raises(InputError, match=message):
        load(CONTRACT.replace("seed = 0", line))
