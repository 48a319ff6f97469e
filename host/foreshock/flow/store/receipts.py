"""Tells a broker's redelivery of a message that we logged from a message that is new."""

from hashlib import blake2b

from foreshock.flow.store.log import Log

WINDOW = 0x8000  # Half of MQTT's packet ids, so that counting up never reuses one inside it.
_IDS = 0xFFFF


class Receipts:
    """The packet ids and digests of the latest QoS 1 messages, committed along with them.

    Equal id, topic and payload prove a redelivery only if the id has not been given out again.
    So nothing is dropped while the window shows a broker that does other than count upward.
    """

    def __init__(self, log: Log) -> None:
        self._log = log
        self._digests: dict[int, bytes] = {}  # By packet id.
        self._last_id = 0
        self._numbers: dict[int, int] = {}  # Where in the log each packet id was last seen.
        self._run_start = position = log.start
        while position < log.stop:
            for packet_id, digest in log.read(position, WINDOW):
                self._note(packet_id, digest, position)
                position += 1

    def is_new(self, packet_id: int, redelivered: bool, topic: str, payload: bytes) -> bool:
        """Also takes note of the message, if so."""
        log = self._log
        digest = blake2b(b"%b\0%b" % (topic.encode(), payload), digest_size=8).digest()
        if (
            redelivered
            and self._run_start <= log.start <= self._numbers.get(packet_id, -1)
            and self._digests[packet_id] == digest
        ):
            return False
        self._note(packet_id, digest, number := log.stop)
        log.extend([[packet_id, digest]])
        log.trim(number - WINDOW)
        return True

    def forget(self) -> None:
        """A new session numbers its messages afresh."""
        self._log.trim(self._log.stop)
        self._last_id = 0

    def _note(self, packet_id: int, digest: bytes, number: int) -> None:
        rises = not self._last_id or 0 < (packet_id - self._last_id) % _IDS < WINDOW
        if not rises or self._numbers.get(packet_id, -1) >= self._log.start:
            self._run_start = number
        self._last_id = packet_id
        self._digests[packet_id] = digest
        self._numbers[packet_id] = number
