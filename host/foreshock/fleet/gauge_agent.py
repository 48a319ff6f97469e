"""The agent of a fleet of gauges: the model that the fleet file names, checked against the file."""

import math
from collections.abc import Sequence
from pathlib import Path

from foreshock.fleet.schema import FleetFile
from foreshock_codegen.agent.model import QuantizedAgent, load_agent
from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import spell_key

_RETRAIN = "or train again on what `foreshock gateway export` writes."


def load_model(path: Path, spec: FleetFile, file: Path | None) -> QuantizedAgent:
    def refuse(key: Sequence[str], problem: str, remedy: str) -> InputError:
        return InputError(problem, file=file, place=spell_key(key), remedy=remedy)

    if not path.is_file():
        remedy = "Name the model that `foreshock agent train` wrote, from this file's folder."
        raise refuse(["agent", "model"], f"there is no file {path}", remedy)
    model = load_agent(path)
    assert spec.gauges is not None
    if round(1000 * spec.gauges.step_s) != model.step_ms:
        problem = f"the model was trained on steps of {model.step_ms / 1000:g} s"
        raise refuse(["gauges", "step_s"], problem, f"Use that step, {_RETRAIN}")
    trained = {node.id: node for node in model.nodes}
    for name, node in spec.nodes.items():
        if name not in trained:
            problem = "the model knows no sensor of this name"
            raise refuse(["nodes", name], problem, f"Name the node as the model does, {_RETRAIN}")
        for key in ("onset", "clear"):
            if not math.isclose(getattr(node, key), level := getattr(trained[name].scale, key)):
                problem = f"the model was trained for {level:.10g}"
                raise refuse(["nodes", name, key], problem, f"Use that level, {_RETRAIN}")
        for leader in trained[name].leaders:
            if leader.id not in spec.nodes:
                problem = f"the model has it listen to {leader.id!r}, which is not in the fleet"
                raise refuse(["nodes", name], problem, f"Add that node, {_RETRAIN}")
    return model
