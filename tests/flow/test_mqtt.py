import socket
import time
from contextlib import ExitStack

import pytest

from foreshock.clock import VirtualClock
from foreshock.flow import Engine, MqttConnection, MqttMessage, function_block
from foreshock.tools import broker as broker_module
from foreshock.tools.broker import start_broker
from foreshock_codegen.errors import ForeshockError
from tests.flow.parts import collect, graph_of


@pytest.fixture
def broker():
    with start_broker() as broker:
        yield broker


def connect(broker, name, **options):
    return MqttConnection(broker.host, broker.port, name, **options)


def numbered(topic, count):
    return [MqttMessage(topic, b"%d" % number) for number in range(count)]


def send(connection, messages, **options):
    for message in messages:
        connection.publish(message, **options)
    connection.sync()


def poll_until(connection, done):
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline
        connection.poll(0.02)


@pytest.mark.parametrize("qos", [0, 1])
def test_a_flow_answers_all_that_was_sent_before_the_barrier(broker, qos):
    @function_block
    def answer(message: MqttMessage) -> MqttMessage:
        return MqttMessage("down", message.payload)

    graph = graph_of(
        "mqtt_in -> answer -> mqtt_out",
        kinds={"answer": answer},
        mqtt_in={"topics": ["up/+"], "qos": qos},
        mqtt_out={"qos": qos},
    )
    with (
        connect(broker, "node") as node,
        connect(broker, "gateway") as gateway,
        Engine(graph, VirtualClock(0), resources=[gateway]) as engine,
    ):
        answers, heard = node.subscribe(["down"]), collect(engine, "mqtt_in")
        send(node, numbered("up/1", 1500) + numbered("elsewhere", 3), qos=qos)
        engine.step()
        assert heard == []
        gateway.sync()
        engine.step()
        gateway.sync()
        node.sync()
    assert list(answers.inbox) == numbered("down", 1500)


def test_the_barrier_outlasts_a_brokers_in_flight_window(monkeypatch):
    windowed = broker_module._CONFIGURATION.replace("inflight_messages 0", "inflight_messages 5")
    assert windowed != broker_module._CONFIGURATION
    monkeypatch.setattr(broker_module, "_CONFIGURATION", windowed)
    with start_broker() as broker, connect(broker, "a") as a, connect(broker, "b") as b:
        subscription = b.subscribe(["t"])
        send(a, numbered("t", 200))
        b.sync()
    assert list(subscription.inbox) == numbered("t", 200)


def test_publishing_waits_for_acknowledgements_at_the_limit(broker, monkeypatch):
    monkeypatch.setattr("foreshock.flow.mqtt_link.MAX_UNACKNOWLEDGED", 10)
    with connect(broker, "a") as connection:
        subscription = connection.subscribe(["t"])
        send(connection, numbered("t", 200))
    assert list(subscription.inbox) == numbered("t", 200)


def test_overlapping_subscriptions_each_get_one_copy(broker):
    with connect(broker, "a") as connection:
        wide, narrow, gone = (connection.subscribe([text]) for text in ("t/#", "t/1", "t/1"))
        connection.unsubscribe(gone)
        send(connection, numbered("t/1", 2))
    assert list(wide.inbox) == list(narrow.inbox) == numbered("t/1", 2)
    assert not gone.inbox


def test_a_retained_message_arrives_on_subscribing(broker):
    with connect(broker, "a") as connection:
        send(connection, numbered("t", 1), retain=True)
        subscription = connection.subscribe(["t"])
        connection.sync()
    assert list(subscription.inbox) == numbered("t", 1)


def test_polling_reconnects_resubscribes_and_sends_what_was_held():
    with ExitStack() as stack:
        with start_broker() as first:
            connection = stack.enter_context(connect(first, "a"))
            subscription = connection.subscribe(["t"])
        poll_until(connection, lambda: not connection.connected)
        with pytest.raises(ForeshockError, match="lost the connection"):
            connection.sync()
        with pytest.raises(ForeshockError, match="is lost"):
            connection.publish(MqttMessage("t", b"dropped"), qos=0)
        connection.publish(MqttMessage("t", b"held"))
        stack.enter_context(start_broker(first.port))
        poll_until(connection, lambda: subscription.inbox)
    assert list(subscription.inbox) == [MqttMessage("t", b"held")]


def test_an_absent_or_silent_broker_is_a_plain_error():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        connection = MqttConnection(*silent.getsockname(), "a", timeout=0.1)
        with pytest.raises(ForeshockError, match="cannot reach"), connection:
            pass
        silent.listen()
        with pytest.raises(ForeshockError, match="did not answer"), connection:
            pass
