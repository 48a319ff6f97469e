"""However a replay ends, nothing that it started lives on."""

import signal
import subprocess

import psutil
import pytest

from tests.support import FORESHOCK

pytestmark = pytest.mark.renode


@pytest.fixture
def demo(tmp_path):
    """A demo in mid-replay, and its children by name."""
    command = [*FORESHOCK, "demo"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any(line.startswith("Replaying") for line in process.stderr)
        children = psutil.Process(process.pid).children(recursive=True)
        yield process, children
        process.kill()


def named(children, name):
    return next(child for child in children if name in " ".join(child.cmdline()[:2]).lower())


def assert_all_end(children):
    def ended(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for _ in range(600):
        if not (children := [child for child in children if not ended(child)]):
            return
        psutil.wait_procs(children, timeout=0.1)
    pytest.fail(f"still running: {children}")


@pytest.mark.parametrize(
    "ending",
    [
        signal.SIGINT,
        *(pytest.param(each, marks=pytest.mark.long) for each in (signal.SIGTERM, signal.SIGKILL)),
    ],
)
def test_it_listens_only_on_loopback_and_a_signal_leaves_nothing(demo, ending):
    process, children = demo
    sockets = [each for child in children for each in child.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
    assert named(children, "renode") != named(children, "mosquitto")
    process.send_signal(ending)
    assert "Traceback" not in process.stderr.read()
    assert process.wait() == (-ending if ending == signal.SIGKILL else 130)
    assert_all_end(children)


@pytest.mark.parametrize(("victim", "blamed"), [("renode", "Renode"), ("mosquitto", "broker")])
@pytest.mark.long
def test_a_dead_tool_is_named_and_leaves_nothing(demo, victim, blamed):
    process, children = demo
    named(children, victim).kill()
    said = process.stderr.read()
    assert blamed in said.partition("Error: ")[2]
    assert "Traceback" not in said
    assert process.wait() == 1
    assert_all_end(children)
