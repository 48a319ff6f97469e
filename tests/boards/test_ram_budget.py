"""The table in docs/architecture.md is the budget, and must be true."""

import re

from elftools.elf.elffile import ELFFile

from foreshock.fleet.boards import load_board
from foreshock.fleet.image import build_image
from tests.firmware.support import generated_sources
from tests.support import ROOT


def node_members(image):
    """Bytes of each member of fs_node, padding included, from the debug information."""
    with image.elf.open("rb") as stream:
        units = ELFFile(stream).get_dwarf_info().iter_CUs()
        node = next(
            entry.get_DIE_from_attribute("DW_AT_type")
            for unit in units
            for entry in unit.iter_DIEs()
            if entry.tag == "DW_TAG_typedef" and entry.attributes["DW_AT_name"].value == b"fs_node"
        )
        members = [member.attributes for member in node.iter_children()]
        starts = [member["DW_AT_data_member_location"].value for member in members]
        ends = [*starts[1:], node.attributes["DW_AT_byte_size"].value]
        names = [member["DW_AT_name"].value.decode() for member in members]
        return {name: end - start for name, start, end in zip(names, starts, ends, strict=True)}


def test_the_documented_ram_is_the_images_and_within_budget():
    image = build_image(load_board("nucleo-l073rz"), generated_sources())
    sizes = node_members(image) | {"stack": image.stack_bytes}
    sizes["board"] = image.ram_bytes - sum(sizes.values())
    text = (ROOT / "docs" / "architecture.md").read_text()
    rows = re.findall(r"^\| ([^|]+) \| ([\d,]+) \| ([\d,]+) \|", text, re.MULTILINE)
    *parts, (_, total, ceiling) = [
        (row[0], *(int(n.replace(",", "")) for n in row[1:])) for row in rows
    ]
    actual = {part: sum(map(sizes.pop, re.findall(r"`(\w+)`", part))) for part, _, _ in parts}
    assert {part: now for part, now, _ in parts} == actual
    assert sizes == {}
    assert all(now <= budget for _, now, budget in parts)
    assert (total, ceiling) == (image.ram_bytes, sum(budget for _, _, budget in parts))
    assert ceiling <= 14 * 1024
