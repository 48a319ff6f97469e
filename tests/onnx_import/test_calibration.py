import numpy as np
import pytest

from foreshock_codegen.agent.onnx_import.calibration import cut_into_lanes, read_calibration
from foreshock_codegen.errors import InputError


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,2\n3,-4\n",
        "time,a,b\n2024-01-01,1.5,2\n2024-01-02,3,-4\n",
        ",0,1\n0,1.5,2\n1,3,-4\n",
        "1.5,2\n3,-4\n",
        "# a,b\n1.5e+00,2e+00\n3e+00,-4e+00\n",
        "a;b\r\n1,5;2\r\n3;-4\r\n",
    ],
)
def test_columns_are_inputs(text, tmp_path):
    (tmp_path / "inputs.csv").write_text(text)
    assert read_calibration(tmp_path / "inputs.csv", 2).tolist() == [[[1.5, 2]], [[3, -4]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n", "3 columns of values, but the model takes 2"),
        ("a,b\n1,2\n3,high\n", "line 3"),
        ("a,b\n1,2\n3,\n", "line 3"),
        ("a,b\n", "no values"),
        ("", "empty"),
    ],
)
def test_bad_files(text, message, tmp_path):
    (tmp_path / "inputs.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "inputs.csv", 2)


def test_windows_leave_out_no_row():
    stream = np.arange(5.0).reshape(5, 1, 1)
    assert cut_into_lanes(stream, 2)[..., 0].T.tolist() == [[0, 1], [2, 3], [3, 4]]
    assert cut_into_lanes(stream, 7).ravel().tolist() == [0, 1, 2, 3, 4, 0, 1]
