"""The generated files, the firmware's client and the host's links, on real Mosquitto."""

import csv
import shutil
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest

from foreshock.emulate.bridge import Bridge
from foreshock.fleet.brokers import brokers_of, connect
from foreshock.fleet.keys import keyring_of, keys_of
from foreshock.fleet.mosquitto import accounts_of
from foreshock.fleet.starter import starter_text
from foreshock.flow import MqttConnection, MqttMessage
from foreshock.tools.broker import free_port, run_mosquitto, start_broker
from foreshock_codegen.errors import ForeshockError, InputError
from tests.mqtt.rig import Client, fleet_broker, fleet_with_brokers, wait_for
from tests.support import foreshock, skip_optional

RING = "foreshock/test/ring"


def over(bridge):
    def line(sent, _now_ms):
        bridge.forward([sent])
        bridge.drain()
        return bridge.take_downlinks()[0]

    return line


def signed_in(port, login, client_id=""):
    return MqttConnection(
        "127.0.0.1", port, client_id, sign_in=lambda client: client.username_pw_set(*login)
    )


def payloads(subscription):
    return [message.payload for message in subscription.inbox]


@pytest.mark.native
def test_the_client_talks_both_ways_and_leaves_its_will():
    with (
        start_broker() as broker,
        MqttConnection(broker.host, broker.port, "peer") as peer,
        Bridge(broker, 1) as bridge,
    ):
        heard, client = peer.subscribe(["out", "will"]), Client(over(bridge))
        client.bytes_per_step = 7
        client.publish(bytes(200))
        client.run(5)
        for qos in (0, 1):
            peer.publish(MqttMessage("in", b"at %d" % qos), qos=qos)
        peer.sync()
        client.run(60)
        assert (client.messages, client.sessions) == ([b"at 0", b"at 1"], 1)
        bridge.cut(0, 0)
        wait_for(lambda: len(heard.inbox) == 2, lambda: peer.poll(0.02))
    assert payloads(heard) == [bytes(200), b"gone"]


@pytest.mark.native
def test_only_the_right_password_of_a_node_in_good_standing_gets_in(tmp_path, caplog):
    fleet = fleet_with_brokers(1, tmp_path / "fleet.toml")
    keyring_of(fleet).save(replace(keys_of(fleet), revoked=("farm",)))
    school, farm = (keys_of(fleet).node_login(fleet.id_of(name)) for name in ("school", "farm"))
    refusals = []
    with fleet_broker(fleet, 0), Bridge(brokers_of(fleet), 1) as bridge:
        for login in (school, (school[0], farm[1]), farm, ("", "")):
            client = Client(over(bridge), login=login)
            client.run(0.1)
            refusals.append((bool(client.online), client.refusal))
    assert refusals == [(True, 0), (False, 5), (False, 5), (False, 5)]
    assert caplog.text.count("refused a node's account") == 1


def test_the_acl_keeps_a_node_to_its_own_topics():
    fleet = fleet_with_brokers(1)
    own, other = fleet.id_of("school"), fleet.id_of("farm")
    port = fleet.spec.brokers[0].port
    allowed = [f"up/{own.hex()}/pick", f"inbox/{other.hex()}", f"inbox/{own.hex()}", "ring"]
    [viewer_login] = [(a.user, a.password) for a in accounts_of(fleet) if a.name == "viewer"]
    with (
        fleet_broker(fleet, 0),
        connect(fleet, "gateway") as gateway,
        signed_in(port, keys_of(fleet).node_login(own)) as node,
        signed_in(port, viewer_login) as viewer,
    ):
        to_gateway, to_node, to_viewer = (each.subscribe(["#"]) for each in (gateway, node, viewer))
        viewer.publish(MqttMessage(RING, b"from the viewer"))
        for topic in [*allowed, f"up/{other.hex()}/pick", "elsewhere"]:
            node.publish(MqttMessage(f"foreshock/test/{topic}", topic.encode()))
        for each in (viewer, node, gateway, viewer):
            each.sync()
    assert payloads(to_gateway) == payloads(to_viewer) == [topic.encode() for topic in allowed]
    assert payloads(to_node) == [topic.encode() for topic in allowed[2:]]


def assert_one_ring(fleet, indices):
    """What is published on any of those brokers arrives once on each."""
    with ExitStack() as stack:
        peers = [stack.enter_context(connect(fleet, "t", [brokers_of(fleet)[i]])) for i in indices]
        inboxes = [peer.subscribe([RING]) for peer in peers]

        def spread(payload, until):
            peers[-1].publish(MqttMessage(RING, payload))
            wait_for(until, lambda: [peer.poll(0.01) for peer in peers])

        def all_have(*wanted):
            return all({*wanted} <= {*payloads(inbox)} for inbox in inboxes)

        def hail():
            spread(b"hello", lambda: True)
            for peer in peers:
                peer.poll(0.05)

        wait_for(lambda: all_have(b"hello"), hail)
        numbers = [b"%d" % index for index in indices]
        for peer, number in zip(peers, numbers, strict=True):
            peer.publish(MqttMessage(RING, number))
        spread(b"hello", lambda: all_have(*numbers))
        spread(b"last", lambda: all_have(b"last"))
    for inbox in inboxes:
        assert sorted(filter(bytes.isdigit, payloads(inbox))) == numbers


def test_three_bridged_brokers_stay_one_with_no_loop_when_the_first_dies():
    fleet = fleet_with_brokers(3)
    with ExitStack() as first:
        first.enter_context(fleet_broker(fleet, 0))
        with fleet_broker(fleet, 1), fleet_broker(fleet, 2):
            assert_one_ring(fleet, [0, 1, 2])
            first.close()
            assert_one_ring(fleet, [1, 2])
            with fleet_broker(fleet, 0):
                assert_one_ring(fleet, [0, 1, 2])


def test_a_host_listens_on_every_broker_and_takes_up_one_that_comes_late():
    fleet = fleet_with_brokers(2)
    with fleet_broker(fleet, 1), connect(fleet, "gateway") as gateway:
        heard = gateway.subscribe(["t"])
        gateway.publish(MqttMessage("t", b"on the spare"))
        gateway.sync()
        with fleet_broker(fleet, 0):
            wait_for(lambda: gateway.connected_to_all, lambda: gateway.poll(0.02))
            gateway.sync()
            for broker in brokers_of(fleet):
                with connect(fleet, "peer", [broker]) as peer:
                    peer.publish(MqttMessage("t", b"on each"))
                    peer.sync()
            gateway.sync()
        gateway.sync()
    assert payloads(heard) == [b"on the spare", b"on each", b"on each"]


def test_a_broker_keeps_picks_while_the_gateway_reconnects():
    fleet = fleet_with_brokers(1)
    with fleet_broker(fleet, 0), connect(fleet, "gateway", resumes=True) as gateway:
        heard = gateway.subscribe(["t"])
        gateway._links[0].abandon()
        assert not gateway.connected
        with connect(fleet, "peer") as peer:
            peer.publish(MqttMessage("t", b"pick"))
            peer.sync()
        wait_for(lambda: heard.inbox, lambda: gateway.poll(0.02))


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        skip_optional("openssl is not installed")
    folder = tmp_path_factory.mktemp("tls")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=critical,CA:FALSE"
    authority = "-addext keyUsage=critical,keyCertSign"
    for name, more in {
        "ca": authority,
        "stranger": authority,
        "server": f"{signed} -addext subjectAltName=IP:127.0.0.1",
        "client": signed,
    }.items():
        command = f"{request} -subj /CN={name} -keyout {name}.key -out {name}.crt {more}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def with_first_broker(fleet, **changes):
    address = fleet.spec.brokers[0].model_copy(update=changes)
    return replace(fleet, spec=fleet.spec.model_copy(update={"brokers": (address,)}))


@pytest.mark.native
def test_tls_covers_the_gateway_the_nodes_and_the_bridge_between_brokers(certificates):
    keys = {"ca_file": "ca.crt", "certificate_file": "client.crt", "key_file": "client.key"}
    fleet = fleet_with_brokers(2, certificates / "fleet.toml", tls=True, **keys)
    names = ("ca.crt", "server.crt", "server.key")
    files = {name: (certificates / name).read_text() for name in names}
    login = keys_of(fleet).node_login(fleet.id_of("school"))

    def node_gets_in(fleet):
        with Bridge(brokers_of(fleet), 1) as bridge:
            client = Client(over(bridge), login=login)
            client.run(1)
            return client.online

    with fleet_broker(fleet, 0, **files), fleet_broker(fleet, 1, **files):
        assert_one_ring(fleet, [0, 1])
        assert node_gets_in(fleet)
        for changes in (
            {"ca_file": "stranger.crt"},
            {"host": "localhost"},
            {"certificate_file": None},
            {"tls": False},
        ):
            wrong = with_first_broker(fleet, **changes)
            assert not node_gets_in(wrong)
            with pytest.raises(ForeshockError, match="broker at"), connect(wrong, "gateway"):
                pass


@pytest.mark.parametrize(
    ("keys", "place"),
    [
        ({"ca_file": "nowhere"}, "ca_file"),
        ({"ca_file": "ca.key"}, "ca_file"),
        ({"certificate_file": "client.crt", "key_file": "ca.key"}, "certificate_file"),
    ],
)
def test_a_bad_certificate_is_named(certificates, keys, place):
    fleet = fleet_with_brokers(1, certificates / "fleet.toml", tls=True, **keys)
    with pytest.raises(InputError, match=rf"brokers\[0\].{place}: it cannot be used"):
        brokers_of(fleet)


@pytest.mark.parametrize(
    "keys",
    [
        {"host": "a\nallow_anonymous true"},
        {"host": "mqtt://example.invalid:1883"},
        {"ca_file": "ca.crt"},
        {"tls": True, "key_file": "client.key"},
        {"tls": True, "managed": True},
    ],
)
def test_an_unsound_address_is_refused(keys):
    with pytest.raises(InputError, match=r"brokers\[0\]"):
        fleet_with_brokers(1, **keys)


def test_the_command_writes_private_files_that_mosquitto_runs(tmp_path):
    file, port = tmp_path / "fleet.toml", free_port()
    file.write_text(starter_text("test").replace("port = 1883", f"port = {port}"))
    said = foreshock("brokers", cwd=tmp_path).stdout
    out = tmp_path / "fleet.secrets" / "brokers"
    logins = {
        row["name"]: row for row in csv.DictReader((out / "logins.csv").read_text().split("\n"))
    }
    assert not any(row["password"] in said for row in logins.values())
    written = [each for each in (out / "broker-0").iterdir() if each.name != ".gitignore"]
    assert {each.stat().st_mode & 0o777 for each in [*written, out / "logins.csv"]} == {0o600}
    with (
        run_mosquitto({each.name: each.read_text() for each in written}, port),
        signed_in(port, (logins["viewer"]["user"], logins["viewer"]["password"])) as viewer,
    ):
        assert viewer.connected
