"""Commands on the real image: its alert pin, its EEPROM and its stack."""

import pytest

from foreshock.emulate.renode import RenodeNode, start_renode
from foreshock.fleet import build, commands
from foreshock.fleet.boards import load_board
from foreshock.fleet.commands import Result
from foreshock.fleet.image import build_image
from foreshock.fleet.wire import messages
from tests.boards.commanded import take_command
from tests.boards.support import BOARD
from tests.firmware.network import open_network
from tests.firmware.support import generated_sources, starter_fleet

pytestmark = pytest.mark.renode


@pytest.mark.long
def test_a_board_runs_a_drill_and_keeps_changes_through_a_power_cut(tmp_path):
    fleet = starter_fleet().moved_to(starter_fleet().stations[1:2])
    [name] = fleet.spec.nodes
    zone = build.compile_zones(fleet).labels.index(fleet.zones_of(name)[0])
    image = build_image(load_board(BOARD), generated_sources())
    board = RenodeNode(name, image, build.node_settings(fleet, name))
    with open_network(fleet) as network, start_renode([board], tmp_path / "log") as nodes:
        network.nodes = nodes
        take_command(network)
        assert not nodes.alert(0)
        assert network.commander.ask(name, commands.drill(zone, 9, 30)) == Result.DONE
        assert network.commander.ask(name, commands.move(1, 2)) == Result.DONE
        assert nodes.alert(0)
        nodes.power_off(0)
        network.run(0.1)
        assert not nodes.alert(0)
        nodes.power_on(0)
        assert network.commander.ask(name, commands.change(sta_ms=400)) == Result.RESTARTING
        network.run(2)
        assert network.commander.ask(name, commands.change(sta_ms=400)) == Result.DONE
        assert network.of_kind(messages.Receipt)[-1][1].ticket >> 32 == 3
        assert network.health()[0].lon_e7 == 2e7
        assert nodes.stack_used(0) < image.stack_bytes * 7 / 8
