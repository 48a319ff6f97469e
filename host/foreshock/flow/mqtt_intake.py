"""Receiver-side logging: nothing is acknowledged to a broker until it is safe on our disk."""

import logging
from collections.abc import Mapping
from typing import Any

from foreshock.flow.context import Context
from foreshock.flow.mqtt_endpoint import Endpoint
from foreshock.flow.mqtt_receiver import KEEPALIVE_SECONDS, Arrival, MqttReceiver
from foreshock.flow.store.receipts import Receipts
from foreshock.flow.store.store import store_of

log = logging.getLogger("foreshock.flow")


class MqttIntake:
    """A block's own connection, with the journal and receipts that the flow's settings call for."""

    def __init__(
        self,
        endpoint: Endpoint,
        filters: Mapping[str, int],
        context: Context,
        *,
        may_forget: bool = False,
    ) -> None:
        """`may_forget` is for a broker whose loss of our session is no cause for a warning."""
        self._may_forget = may_forget
        self._context, self._filters = context, tuple(filters.items())
        store = store_of(context)
        self._store = store = store if store and store.faults.guarantee != "at_most_once" else None
        self._journal = self._receipts = None
        self._unacknowledged: list[int] = []
        self._watching = False
        client_id, held = endpoint.client_id or "", {}
        if store:
            client_id = client_id or f"foreshock-{store.identity[:12]}-{context.name}"
            # Its mark is what the broker's session is subscribed to.
            self._session = store.log(f"receipts/{context.name}")
            self._journal = store.log(f"journal/{context.name}")
            self._receipts = Receipts(self._session)
            held = dict(self._session.mark or ())
        self._receiver = MqttReceiver(client_id, filters, held, durable=store is not None)
        endpoint.sign_in(self._receiver.client, context)
        self._receiver.connect(*endpoint.address, context.wake)
        context.call_every(KEEPALIVE_SECONDS / 4, self._receiver.keep_alive)

    def take(self, room: int) -> list[list[Any]]:
        """Up to `room` pairs of topic and payload. The next checkpoint trims them."""
        journal, store = self._journal, self._store
        if not journal:  # A restart first works through what the journal holds.
            pairs = self._receive(room)
            if journal is None or store is None or not store.faults.receiver_logs:
                return pairs
            journal.extend(pairs)
            if (pairs or self._unacknowledged) and store.commit(journal, self._session):
                self.acknowledge()
        pairs = journal.read(journal.start, room)
        journal.trim(journal.start + len(pairs))
        return pairs

    def acknowledge(self) -> None:
        """Call once all that has been received is on the disk, as it is or as its effects."""
        self._receiver.acknowledge(self._unacknowledged)
        self._unacknowledged.clear()

    def close(self) -> None:
        self._receiver.close()

    def _receive(self, limit: int) -> list[list[Any]]:
        receiver = self._receiver
        receiver.check()
        if not self._watching and receiver.socket is not None:
            self._context.watch(receiver.socket)
            self._watching = True
        messages = receiver.receive(limit)
        if messages or receiver.failed:
            self._context.wake()  # To come back for the rest, which a socket may no longer show.
        if self._receipts is None:
            return [[topic, payload] for topic, payload, _, _ in messages]
        self._follow_session(self._receipts)
        return self._new_ones(messages, self._receipts)

    def _follow_session(self, receipts: Receipts) -> None:
        if self._receiver.new_session:
            self._receiver.new_session = False
            if self._session.mark and not self._may_forget:
                log.warning(
                    "the broker has forgotten block %r: what was published meanwhile is lost",
                    self._context.name,
                )
            self._session.mark = None
            receipts.forget()
        if self._receiver.subscribed:
            self._session.mark = self._filters

    def _new_ones(self, messages: list[Arrival], receipts: Receipts) -> list[list[Any]]:
        pairs = []
        for topic, payload, packet_id, redelivered in messages:
            if packet_id:
                self._unacknowledged.append(packet_id)
                if not receipts.is_new(packet_id, redelivered, topic, payload):
                    continue
            pairs.append([topic, payload])
        return pairs
