"""The generated files as text, and the table as bytes."""

import json
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from foreshock_codegen import native
from foreshock_codegen import zones as md
from tests.support import ROOT
from tests.zones import harness
from tests.zones.harness import box, for_board, three_cities, zone

HOSTILE_LABELS = ['"; x', "*/ #error", "/*", "two\nlines", "Москва", "\\", "??/", "\0", "{{ 1 }}"]


@pytest.fixture(scope="module")
def hostile():
    model = md.Many()
    for lat, label in enumerate(HOSTILE_LABELS):
        model.branch(zone(md.Polygon(box(lat, 0, lat + 0.5, 1)), label))
    return for_board(model)


@pytest.mark.native
def test_hostile_labels_stay_text(hostile):
    listed = re.findall(r'^ \* +\d+ +[\d.]+% (".*")$', hostile.files["zones.h"], re.MULTILINE)
    assert [json.loads(text) for text in listed] == sorted(HOSTILE_LABELS) == list(hostile.labels)
    library = harness.load(hostile)
    assert library.ffi.buffer(library.lib.fs_zones_table, hostile.size)[:] == hostile.table
    for lat, label in enumerate(HOSTILE_LABELS):
        assert harness.route(library, hostile, [lat + 0.25], [0.5]) == [[label]]


@pytest.mark.native
def test_zero_zones_compile_and_route():
    router = for_board(md.Many())
    assert "#define FS_ZONES_LABEL_COUNT 0\n" in router.files["zones.h"]
    assert harness.route(harness.load(router), router, [0], [0]) == [[]]


def test_the_code_builds_for_cortex_m0_and_needs_no_library(hostile):
    target = ["-target", "thumb-freestanding-eabi", "-mcpu=cortex_m0plus"]
    flags = [*target, "-Os", "-fno-unwind-tables", "-c"]
    with native.compile_cached(hostile.files, native.ZIG_CC, flags, "zones.o").open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        sections = {symbol.name: symbol["st_shndx"] for symbol in symbols if symbol.name}
    assert "fs_zones_route" in sections
    assert "SHN_UNDEF" not in sections.values()


@pytest.mark.parametrize(
    "command",
    [
        ["clang-tidy", f"--config-file={ROOT / '.clang-tidy'}", "zones.c", "--", "-std=c11"],
        [
            "clang-format",
            f"--style=file:{ROOT / '.clang-format'}",
            "-n",
            "-Werror",
            "zones.c",
            "zones.h",
        ],
    ],
    ids=["tidy", "format"],
)
@pytest.mark.parametrize("every_feature", [False, True])
def test_the_code_passes_the_linters(hostile, tmp_path, command, every_feature):
    timed = zone(md.Polygon(box(0, 0, 1, 1)) & md.During(0, 9))
    native.write_sources((for_board(timed, None) if every_feature else hostile).files, tmp_path)
    tool = Path(sys.executable).with_name(command[0])
    done = subprocess.run([tool, *command[1:]], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_another_process_gives_the_same_bytes():
    script = (
        "from tests.zones.harness import for_board, three_cities;"
        "print(for_board(three_cities()).files)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert printed.strip() == str(for_board(three_cities()).files)


def test_the_order_of_branches_changes_nothing():
    one, other = (zone(md.Circle(md.Point(0, lon), 9000)) for lon in (0, 0.1))
    forward = for_board(md.Many().branch(one).branch(other))
    assert forward.files == for_board(md.Many().branch(other).branch(one)).files


def test_the_hash_follows_the_model_but_not_the_budget():
    def hashed(radius=500, label="a", budget=0.1):
        model = zone(md.Circle(md.Point(1, 2), radius), label)
        return for_board(model, max_false_positive=budget).model_hash

    assert hashed() == hashed(radius=500.0, budget=0.5)
    assert len({hashed(), hashed(radius=500.001), hashed(label="b")}) == 3


def test_the_table_and_the_files_say_what_they_are():
    router = for_board(three_cities(), max_false_positive=0.01)
    magic, version, labels, size, identity = struct.unpack_from("<4s4xBxHI12x16s", router.table)
    assert (magic, version, labels, size) == (b"FSZT", 1, 5, router.size)
    assert identity.hex() == router.model_hash
    assert all(router.model_hash in text for text in router.files.values())
    assert router.size < 2048
