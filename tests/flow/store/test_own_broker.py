import base64
import hashlib
import shutil
import subprocess

import pytest

from foreshock.flow import MqttMessage
from foreshock.tools import broker as broker_module
from foreshock.tools.broker import start_broker
from foreshock_codegen.errors import InputError
from tests.flow.store.rig import running
from tests.support import skip_optional


def test_both_ends_wait_for_a_broker_that_is_away(tmp_path):
    with start_broker() as broker:
        own = {"host": broker.host, "port": broker.port}
        params = {"mqtt_in": own | {"topics": ["t"]}, "mqtt_out": own | {"topic": "t"}}
        params["mqtt_out"]["retain"] = True
        heard = []
        flow = running(tmp_path, "values -> mqtt_out", values := [], **params)
        rig = flow.__enter__()
        rig.engine.tap("mqtt_in", lambda packet: heard.append(packet.value))
    try:
        values.append({"a": 1})
        rig.until(lambda: rig.store.outbox("mqtt_out").problem)
        with start_broker(broker.port):
            rig.until(lambda: heard)
    finally:
        flow.__exit__(None, None, None)
    assert heard == [MqttMessage("t", b'{"a":1}')]


def test_a_missing_secret_stops_the_flow_before_it_connects(tmp_path):
    with start_broker() as broker:
        params = {"host": broker.host, "port": broker.port, "username_env": "NO_SUCH_USER"}
        with pytest.raises(InputError, match="NO_SUCH_USER is not set"):
            running(tmp_path, "values -> mqtt_out", mqtt_out=params).__enter__()


@pytest.fixture
def guarded_broker(tmp_path, monkeypatch):
    """Takes only TLS, and only the user "ann" with the password "open"."""
    if not shutil.which("openssl"):
        skip_optional("no openssl")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem"
    subprocess.run(["openssl", *request.split()], cwd=tmp_path, check=True, capture_output=True)
    salt = b"twelve bytes"
    digest = hashlib.pbkdf2_hmac("sha512", b"open", salt, 101)
    users = b"ann:$7$101$%b$%b\n" % (base64.b64encode(salt), base64.b64encode(digest))
    (tmp_path / "users").write_bytes(users)
    settings = broker_module._CONFIGURATION.replace("anonymous true", "anonymous false")
    settings += f"certfile {tmp_path}/ca.pem\nkeyfile {tmp_path}/key.pem\n"
    settings += f"password_file {tmp_path}/users\n"
    monkeypatch.setattr(broker_module, "_CONFIGURATION", settings)
    monkeypatch.setenv("WHO", "ann")
    monkeypatch.setenv("WORD", "open")
    with start_broker() as broker:
        yield {"host": broker.host, "port": broker.port, "tls": True, "ca_file": "ca.pem"} | {
            "username_env": "WHO",
            "password_env": "WORD",
        }


def test_messages_go_out_and_come_in_over_tls(tmp_path, guarded_broker):
    params = {"mqtt_in": guarded_broker | {"topics": ["t"]}, "mqtt_out": guarded_broker}
    values, heard = [], []
    with running(tmp_path, "values -> mqtt_out", values, **params) as rig:
        rig.engine.tap("mqtt_in", lambda packet: heard.append(packet.value))
        rig.until(lambda: rig.store.log("receipts/mqtt_in").mark)
        values += [MqttMessage("t", b"x" * size) for size in (0, 1, 3_000_000, *range(50))]
        rig.until(lambda: len(heard) == len(values))
    assert heard == values


@pytest.mark.parametrize(
    ("change", "why"),
    [({"password_env": "WHO"}, "refused the connection"), ({"ca_file": None}, "certificate")],
)
def test_a_failed_sign_in_is_explained(tmp_path, guarded_broker, change, why):
    params = guarded_broker | change | {"topics": ["t"]}
    with running(tmp_path, "mqtt_in -> discard", mqtt_in=params) as rig:
        rig.until(lambda: rig.engine.metrics().blocks["mqtt_in"].failures)
        assert why in rig.engine.metrics().blocks["mqtt_in"].last_failure
