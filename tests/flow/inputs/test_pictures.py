import io

import numpy as np
import PIL.Image
import pytest

from foreshock.flow.blocks.picture import Image
from foreshock.flow.screen import Screen
from foreshock.flow.store.codec import decode, encode
from tests.flow.inputs.rig import Rig, feed, run

PIXELS = np.random.default_rng(1).integers(0, 256, (20, 40, 3), dtype=np.uint8)
NOISE = Image("RGB", 40, 20, PIXELS.tobytes())


def saved(image, kind="png", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_file_to_cropped_inverted_png(tmp_path):
    PIL.Image.fromarray(PIXELS).save(tmp_path / "in.png")
    (png,) = run(
        {"kind": "binary_file", "path": str(tmp_path / "in.png")},
        {"kind": "image_decode"},
        {"kind": "image_crop", "left": 30, "top": 5, "width": 99, "height": 4},
        {"kind": "image_filter", "filter": "invert"},
        {"kind": "image_encode"},
    ).out
    assert np.array_equal(PIL.Image.open(io.BytesIO(png)), 255 - PIXELS[5:9, 30:])
    assert decode(encode(NOISE)) == NOISE


def test_decoding_turns_upright_scales_depth_and_keeps_limits():
    exif = PIL.Image.Exif()
    exif[0x0112] = 6  # Lying on its side.
    values = [
        saved(NOISE.to_pillow(), "jpeg", exif=exif),
        saved(PIL.Image.fromarray(np.array([[0, 128 * 257, 65535]], np.uint16))),
        saved(PIL.Image.new("1", (100, 100))),
        NOISE.encode()[:200],
    ]
    rig = feed(values, {"kind": "image_decode", "max_pixels": 1000})
    assert (rig.out[0].width, rig.out[0].height) == (20, 40)
    assert list(rig.out[1].pixels) == [0, 128, 255]
    assert "over 1,000 pixels" in rig.errors[0]
    assert "damaged" in rig.errors[1]


@pytest.mark.parametrize(
    ("params", "sizes"),
    [
        ({"width": 10}, [(10, 5)]),
        ({"width": 100, "height": 10}, [(20, 10)]),
        ({"width": 3, "height": 9, "stretch": True}, [(3, 9)]),
        ({"width": 100_000}, []),
    ],
)
def test_resize(params, sizes):
    out = feed([NOISE], {"kind": "image_resize", **params}).out
    assert [(image.width, image.height) for image in out] == sizes


@pytest.mark.parametrize("name", ["blur", "sharpen", "median", "edges", "grey", "contrast"])
def test_filters_change_colours_but_not_transparency(name):
    pixels = np.dstack([PIXELS // 2, PIXELS[..., 0]])
    image = Image("RGBA", 40, 20, pixels.tobytes())
    (out,) = feed([image], {"kind": "image_filter", "filter": name}).out
    assert out != image
    assert np.array_equal(np.asarray(out.to_pillow())[..., 3], pixels[..., 3])


def test_overlay_blends_a_layer_and_writes_a_caption():
    black = Image("L", 60, 40, bytes(2400))
    with Rig({"kind": "image_overlay", "left": -1, "opacity": 0.5}) as rig:
        rig.engine.inject("b0.layer", Image("L", 2, 1, b"\xff\xff"))
        rig.engine.inject("b0.images", black)
        rig.engine.inject("b0.caption", "M 6")
        rig.engine.inject("b0.images", black)
    plain, captioned = (np.asarray(image.to_pillow()) for image in rig.out)
    assert plain[0, 0, 0] == plain[..., 0].sum() == 128
    assert captioned[20:].max() > 200


def test_text_is_bounded_and_cannot_drive_the_terminal(tmp_path):
    screen = Screen(io.StringIO(), tmp_path)
    values = ["\x1b[2J\n\x9b\u202e", {"a": 1}, "x" * 99]
    rig = feed(values, {"kind": "text_monitor", "lines": 2, "width": 30}, resources=[screen])
    assert rig.block.view() == '{"a":1}\n' + "x" * 29 + "…"
    assert screen.terminal.getvalue().splitlines()[0] == r"b0: \x1b[2J\n\x9b\u202e"


def test_a_table_lines_up_its_latest_rows():
    records = [{"at": "old"}, {"at": "東京", "p": {"m": 10.5}}, {"at": "\a", "p": {"m": 3}}]
    rig = feed(records, {"kind": "table_monitor", "rows": 2, "columns": ["at", "p.m"]})
    assert rig.block.view().splitlines() == [
        "at     p.m",
        "----  ----",
        "東京  10.5",
        r"\x07     3",
    ]


def test_plots_and_images_become_files(tmp_path):
    screen = Screen(io.StringIO(), tmp_path)
    feed([NOISE], {"kind": "image_monitor"}, resources=[screen])
    assert np.array_equal(PIL.Image.open(tmp_path / "b0.png"), PIXELS)
    records = [{"t": f"2024-01-0{day}", "$v": v} for day, v in enumerate([1, 2, None, "x", 4], 1)]
    plot = {"kind": "plot_monitor", "x": "t", "y": ["$v"], "points": 3}
    rig = feed(records, plot, resources=[screen])
    assert [ys for _, ys in rig.block.state.points] == [{"$v": 2}, {}, {"$v": 4}]
    assert len(rig.errors) == 1
    assert Image.from_pillow(PIL.Image.open(tmp_path / "b0.png")) == rig.block.view()
