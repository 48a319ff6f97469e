"""Robot keywords that put a node on a network."""

import ipaddress
from pathlib import Path

import numpy as np
import psutil
from robot.libraries.BuiltIn import BuiltIn

from tests.firmware.support import node_settings
from tests.renode.network import BOOT_UTC_MS, Network, shaking

SETTINGS_ADDRESS = 0x0808_0000
EXCHANGE_MS = 100


def _monitor(command):
    return BuiltIn().run_keyword("Execute Command", command)


def _work(name):
    return Path(BuiltIn().get_variable_value("${WORK}"), name)


class NodeKeywords:
    def store_settings(self, flipped_byte: int = -1):
        block = bytearray(node_settings("lone"))
        if flipped_byte >= 0:
            block[flipped_byte] ^= 1
        file = _work("settings.bin")
        file.write_bytes(block)
        _monitor(f'sysbus LoadBinary "{file}" {SETTINGS_ADDRESS}')

    def feed_a_shake(self, seconds: float, onset_s: float):
        file = _work("shake.txt")
        np.savetxt(file, shaking(seconds, onset_s))
        _monitor(f'sysbus.i2c1.accelerometer FeedFile "{file}"')

    def run_on_a_network(self, seconds: float):
        """Run from boot, answering as a broker and a gateway would."""
        self._network = Network(1)
        capture = _work("uart.bin")
        capture.unlink(missing_ok=True)
        _monitor(f'usart2 CreateFileBackend "{capture}" true')
        with capture.open("rb") as uart:
            for now_ms in range(EXCHANGE_MS, int(seconds * 1000) + 1, EXCHANGE_MS):
                _monitor(f'emulation RunFor "{EXCHANGE_MS / 1000}"')
                [downlink] = self._network.exchange([uart.read()], now_ms)
                if downlink:
                    _monitor("; ".join(f"usart2 WriteChar {byte}" for byte in downlink))

    def seconds_of_published_picks(self):
        return [(pick.time_ms - BOOT_UTC_MS) / 1000 for pick in self._network.reports("pick")]

    def renode_should_listen_on_loopback_only(self):
        sockets = [s for child in psutil.Process().children() for s in child.net_connections()]
        bound = [s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN]
        assert bound, "the Robot server's own port is missing"
        assert all(ipaddress.ip_address(ip).is_loopback for ip in bound), bound
