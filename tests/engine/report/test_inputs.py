import pytest

from asymmetry.engine.core.errors import InputError
from asymmetry.engine.report.inputs import require_no_input
from asymmetry.engine.results.hdf5 import write_result
from asymmetry.engine.results.result import Result
from samples import pairs_experiment


@pytest.mark.parametrize("name", ["train.csv", "labels.xlsx", "cats/1.png"])
def test_what_a_reader_takes_from_a_folder_of_data_is_spared(tmp_path, name):
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text("kept")
    with pytest.raises(InputError, match="is an input"):
        require_no_input(path, [tmp_path])


def test_a_report_or_a_result_among_the_data_may_be_replaced(tmp_path):
    (tmp_path / "report.html").write_text("old")
    write_result(Result.planned(pairs_experiment()), tmp_path / "result.h5")
    assert [require_no_input(each, [tmp_path]) for each in tmp_path.glob("re*.h*")] == [None, None]
