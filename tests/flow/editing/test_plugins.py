import sys

from foreshock.flow import FlowSpec, check
from foreshock.flow.plugins import kinds_in, load_packet_types
from foreshock.flow.store.codec import decode, encode
from tests.flow.editing.rig import PLUG_IN

PACKET_TYPE = """
from dataclasses import dataclass
from foreshock.flow import packet_type

@packet_type("tide_level")
@dataclass(frozen=True)
class Level:
    metres: float
"""


def test_a_file_offers_the_blocks_that_it_defines():
    assert kinds_in(PLUG_IN).keys() == {
        "numbers",
        "hash_chain",
        "other_chain",
        "unopenable",
        "same",
    }


def test_a_package_offers_a_packet_type(tmp_path, monkeypatch):
    (tmp_path / "tides.py").write_text(PACKET_TYPE)
    package = tmp_path / "tides-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: tides\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[foreshock.packets]\nlevel = tides:Level\n")
    monkeypatch.syspath_prepend(tmp_path)
    load_packet_types.cache_clear()
    check(FlowSpec())
    level = sys.modules["tides"].Level(1.5)
    assert decode(encode(level)) == level
