import gzip
import subprocess
import sys

import pytest

from foreshock_codegen.errors import InputError
from foreshock_codegen.files import read_text

TEXT = "name = 'Zürich'\nother = 'Москва'\n"


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-16", "utf-32"])
def test_encodings_and_line_ends_give_the_same_text(saved, encoding, line_end, mark):
    assert read_text(saved((mark + TEXT.replace("\n", line_end)).encode(encoding))) == TEXT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nZürich".encode("cp1252"), "line 2: is not UTF-8. Save the file as UTF-8"),
        (TEXT.encode("utf-16")[:-1], "cut short"),
        (gzip.compress(b"a,b", mtime=0), "gzip"),
        (b"PK\x03\x04\x14\x00", "Export the sheet as CSV"),
        (b"\x7fELF" + bytes(60), "NUL bytes"),
    ],
)
def test_what_is_not_text_is_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_text(saved(content))


def test_a_missing_file_and_a_folder_are_input_errors(tmp_path):
    with pytest.raises(InputError, match="absent: no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="is a folder"):
        read_text(tmp_path)


def test_the_size_limit_is_inclusive(saved):
    assert read_text(saved("12345"), max_characters=5) == "12345"
    with pytest.raises(InputError, match="limit of 5 characters"):
        read_text(saved("123456"), max_characters=5)


def test_the_readers_do_not_import_pydantic():
    probe = "import sys, foreshock_codegen.files; print('pydantic' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "False"
