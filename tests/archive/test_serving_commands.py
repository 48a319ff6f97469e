import re
import subprocess

import httpx
from PIL import Image

from tests.archive.imagery import BROWN, write_catalogue
from tests.support import FORESHOCK, foreshock


def test_quicklook_draws_one_item(tmp_path):
    command = ("archive", "quicklook", write_catalogue(tmp_path), "-o", "after.png", "--item")
    foreshock(*command, "after", cwd=tmp_path)
    with Image.open(tmp_path / "after.png") as image:
        assert image.getpixel((image.width // 2, image.height // 2)) == BROWN


def test_serve_answers_until_it_is_stopped(tmp_path):
    command = [*FORESHOCK, "archive", "serve", write_catalogue(tmp_path), "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0]
            answer = httpx.get(f"{url}/assets/optical/after/image", trust_env=False, timeout=60)
        finally:
            server.terminate()
    assert answer.content == (tmp_path / "catalogue" / f"{sum(BROWN)}.tif").read_bytes()
    assert server.returncode == 0
