import os
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock.flow.blocks import line_reader
from foreshock_codegen.errors import InputError
from tests.flow.inputs.rig import START, Rig, run


def file(path, **params):
    return {"kind": "file", "path": str(path), **params}


def append(path, data):
    with path.open("ab") as stream:
        stream.write(data)


def test_a_timer_keeps_its_beat_across_a_restart_and_skips_missed_ones():
    timer = {"kind": "timer", "seconds": 10, "count": 3}
    with Rig(timer) as first:
        first.steps()
        first.clock.advance(35)
        first.steps()
        saved = first.stored()
    with Rig(timer, restore=saved, clock=first.clock) as second:
        for _ in range(9):
            second.clock.advance(1)
            second.steps()
        assert second.engine.finished
    ticks = [(tick["tick"], tick["time"] - START) for tick in first.out + second.out]
    assert ticks == [(0, 0), (1, 35), (2, 40)]


def test_text_comes_by_line_or_whole():
    assert run({"kind": "text", "text": "a\nb\n", "repeat": 3}, queue_size=2).out == ["a", "b"] * 3
    assert run({"kind": "text", "text": "a\nb", "whole": True}).out == ["a\nb"]


@given(
    # In UTF-16, the bytes of U+0A05 and U+0100 side by side look like a line feed.
    lines=st.lists(st.text("ab é\u0a05\u0100\u2028😀", min_size=1, max_size=12), max_size=12),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    last_end=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"]),
    room=st.integers(1, 4),
)
def test_a_restart_after_every_step_changes_nothing(
    tmp_path_factory, lines, end, last_end, encoding, room
):
    path = tmp_path_factory.getbasetemp() / "restarts.txt"
    lines = ["first", *lines]
    path.write_bytes(("\ufeff" + end.join(lines) + end * last_end).encode(encoding))
    seen, saved, finished = [], None, False
    while not finished:
        with (
            patch.object(line_reader, "_CHUNK_BYTES", 24),
            Rig(file(path), restore=saved, queue_size=room) as rig,
        ):
            rig.steps(1)
            assert len(rig.out) <= room
            seen, saved, finished = seen + rig.out, rig.stored(), rig.engine.finished
    assert seen == lines


def test_bad_lines_are_rejected_and_the_rest_go_on(tmp_path):
    path = tmp_path / "mixed"
    path.write_bytes(b"a\n" + b"x" * 500 + b"\r\ncaf\xe9\n" + "Москва\n".encode("cp1251") + b"z")
    rig = run(file(path, max_bytes=50))
    assert rig.out == ["a", "café", "z"]
    assert "line 2: is longer" in rig.errors[0]
    assert "line 4: is not UTF-8" in rig.errors[1]
    assert len(rig.errors) == 2
    assert run(file(path, encoding="cp1251")).out[3] == "Москва"


def test_following_through_growth_rotation_and_truncation(tmp_path):
    path = tmp_path / "log"
    with Rig(file(path, follow=True)) as rig:
        for change in (
            lambda: None,
            lambda: append(path, b"one\r\ntw"),
            lambda: append(path, b"o\r"),
            lambda: append(path, b"\n"),
            lambda: path.rename(tmp_path / "log.1"),
            path.touch,
            lambda: append(tmp_path / "log.1", b"three"),
            lambda: append(path, b"four\n"),
            lambda: path.write_bytes(b"five, written over\n"),
        ):
            change()
            rig.steps()
        saved = rig.stored()
    assert rig.out == ["one", "two", "three", "four", "five, written over"]
    append(path, b"six\n")
    path.rename(tmp_path / "log.2")
    path.write_bytes(b"seven\n")
    with Rig(file(path, follow=True), restore=saved) as rig:
        rig.steps()
    assert rig.out == ["six", "seven"]


def test_a_whole_file_comes_again_once_a_change_has_settled(tmp_path):
    path = tmp_path / "page"
    with Rig(file(path, whole=True, follow=True)) as rig:
        for text, rest in (("a\r\nb", 1), ("half", 0), ("half and half", 1)):
            path.write_bytes(text.encode("utf-16"))
            rig.steps()
            rig.clock.advance(rest)
            rig.steps()
    assert rig.out == ["a\nb", "half and half"]


def test_what_is_no_text_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "absent"):
        with pytest.raises(InputError, match=name):
            run(file(tmp_path / name))
    (tmp_path / "zip").write_bytes(b"PK\x03\x04 and so on")
    assert "zip archive" in run(file(tmp_path / "zip")).errors[0]
    assert "larger than 5" in run(file(tmp_path / "zip", whole=True, max_bytes=5)).errors[0]
