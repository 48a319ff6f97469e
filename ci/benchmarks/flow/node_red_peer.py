"""The workload in Node-RED, from npm into the cache. It serves nothing and sends no telemetry."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ci.benchmarks.flow.workload import THRESHOLD, WINDOW_S, Workload
from foreshock.tools.programs import NODE
from foreshock_codegen.cache import cached_folder

VERSION = "4.1.18"
_CPU_MARK = "cpu-seconds "

_SETTINGS = {
    "uiHost": "127.0.0.1",
    "httpAdminRoot": False,
    "httpNodeRoot": False,
    "telemetry": {"enabled": False, "updateNotification": False},
    "externalModules": {"autoInstall": False, "palette": {"allowInstall": False}},
    "credentialSecret": False,
    "logging": {"console": {"level": "error"}},
}
_START = "flow.set('began', global.get('process').cpuUsage()); return msg;"
_MAP = "msg.payload.level = msg.payload.value * 100; return msg;"
# Node-RED has no event-time window, and no end of stream. This one leans on the input being in
# order and writes once a window, both to its advantage.
_COUNT = """
const open = context.get('open') || {start: null, counts: new Map()};
context.set('open', open);
function close(last) {
    const rows = [...open.counts].map(
        ([key, count]) => JSON.stringify({key, start: open.start, count}));
    if (rows.length) node.send({payload: rows.join('\\n'), last});
    open.counts = new Map();
}
const {time, key} = msg.payload, start = Math.floor(time / WINDOW_S) * WINDOW_S;
if (start !== open.start) { close(false); open.start = start; }
open.counts.set(key, (open.counts.get(key) || 0) + 1);
if (time === LAST_KEPT) close(true);
"""
_STOP = f"""
if (!msg.last) return;
const process = global.get('process'), used = process.cpuUsage(flow.get('began'));
process.stdout.write(`{_CPU_MARK}${{(used.user + used.system) / 1e6}}\\n`, () => process.exit(0));
"""


def cpu_seconds(workload: Workload) -> float:
    """From the first line read to the last row written."""
    node = Path(NODE.require().command[0])
    installed = cached_folder("node-red", VERSION, lambda folder: _install(node, folder))
    with tempfile.TemporaryDirectory() as home:
        settings, flows = Path(home, "settings.js"), Path(home, "flows.json")
        settings.write_text(
            f"module.exports = {{...{json.dumps(_SETTINGS)}, functionGlobalContext: {{process}}}};"
        )
        flows.write_text(json.dumps(_flow(workload)))
        program = installed / "node_modules" / "node-red" / "red.js"
        options = ["--no-telemetry", "--userDir", home, "--settings", str(settings), str(flows)]
        printed = subprocess.check_output([node, program, *options], text=True, timeout=600)
    return float(printed.rpartition(_CPU_MARK)[2].split()[0])


def _install(node: Path, folder: Path) -> None:
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"]
    subprocess.run(
        ["npm", "install", "--prefix", folder, "--ignore-scripts", *quiet, f"node-red@{VERSION}"],
        env=os.environ | {"PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"},
        stdout=subprocess.DEVNULL,
        check=True,
    )


def _flow(workload: Workload) -> list[dict[str, Any]]:
    constants = f"const WINDOW_S = {WINDOW_S}, LAST_KEPT = {workload.last_kept!r};"
    chain: list[dict[str, Any]] = [
        {"type": "inject", "once": True, "onceDelay": 0.1, "props": []},
        {"type": "function", "func": _START},
        {"type": "file in", "filename": str(workload.source), "format": "lines"},
        {"type": "json", "property": "payload", "action": "obj"},
        {"type": "function", "func": f"return msg.payload.value >= {THRESHOLD} ? msg : null;"},
        {"type": "function", "func": _MAP},
        {"type": "function", "func": constants + _COUNT},
        {
            "type": "file",
            "filename": str(workload.sink),
            "appendNewline": True,
            "overwriteFile": "false",
        },
        {"type": "function", "func": _STOP},
    ]
    nodes = [
        node | {"id": f"n{index}", "z": "tab", "outputs": 1, "wires": [[f"n{index + 1}"]]}
        for index, node in enumerate(chain)
    ]
    nodes[-1]["wires"] = []
    return [{"id": "tab", "type": "tab"}, *nodes]
