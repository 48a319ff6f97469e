"""Every target, with either kind of plan, in its real runtime."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from foreshock.routing.runners import runner_for, target_of
from foreshock.tools.programs import JAVA, LUA, MICROPYTHON, NODE
from foreshock_codegen import zones as md
from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.zones.router import render_router
from tests.support import ROOT, skip_optional
from tests.zones import conformance, postgres

BUDGET = 0.1
PROGRAMS = {"micropython": MICROPYTHON, "lua": LUA, "js": NODE, "java": JAVA}
LANGUAGES = ["python", *PROGRAMS, "sql"]
RUNTIMES = [*(pytest.param(each, marks=pytest.mark.native) for each in ("c", "c-mcu")), *LANGUAGES]

# Programs that print a line for each call: its labels, as UTF-8 in hexadecimal, and then a dot.
PYTHON_CALLER = """import zones
for call in [%s]:
    try: print(*["".join("%%02x" %% byte for byte in each.encode()) for each in call()], ".")
    except ValueError: print("refused")"""
LUA_CALLER = """local zones = dofile("zones.lua")
for _, call in ipairs({%s}) do
  local fine, labels = pcall(call)
  for _, each in ipairs(fine and labels or {}) do
    io.write(each:gsub(".", function(c) return ("%%02x"):format(c:byte()) end) .. " ")
  end
  print(fine and "." or "refused")
end"""
JS_CALLER = """import * as zones from "./zones.mjs";
for (const call of [%s]) {
  try { console.log(...call().map((each) => Buffer.from(each).toString("hex")), "."); }
  catch { console.log("refused"); }
}"""
JAVA_CALLER = """class Caller {
  interface Call { java.util.List<String> get(); }
  public static void main(String[] arguments) throws Exception {
    for (Call call : new Call[] {%s}) try {
      for (String each : call.get()) {
        for (byte b : each.getBytes("UTF-8")) System.out.printf("%%02x", b);
        System.out.print(" ");
      }
      System.out.println(".");
    } catch (IllegalArgumentException error) { System.out.println("refused"); }
  }
}"""


@pytest.fixture(scope="module")
def database():
    with postgres.running() as running:
        yield running


@pytest.fixture(params=["mixed", "countries"])
def case(request):
    if request.param == "mixed":
        return conformance.mixed()
    data = request.getfixturevalue("shared_data")
    return conformance.countries(data / "zones" / "ne_110m_countries.geojson")


def command_of(runtime):
    try:
        return PROGRAMS[runtime].require().command if runtime in PROGRAMS else (sys.executable,)
    except ForeshockError as error:
        return skip_optional(str(error))


@cache
def plan_for(model, target, budget):
    return md.compile_router(model, target, budget).plan


def router_for(model, runtime, budget):
    planned_as = runtime if runtime in ("c", "c-mcu") and budget is None else "python"
    return render_router(plan_for(model, planned_as, budget), target_of(runtime))


def answers(request, case, runtime, budget):
    """By label, which points get it."""
    router = router_for(case.model, runtime, budget)
    if runtime == "sql":
        database = request.getfixturevalue("database")
        database.run(router.files["zones.sql"])
        rows = np.column_stack([case.lat, case.lon, case.time][: 2 + router.timed]).tolist()
        found = database.call("route_ids", rows, router.timed)
    else:
        command_of(runtime)
        routed = runner_for(router, runtime)(case.lat, case.lon, case.time)
        found = [routed.distinct[index] for index in routed.index]
    assert all(list(ids) == sorted(set(ids)) for ids in found)
    given = np.zeros((len(router.labels), len(found)), bool)
    for point, ids in enumerate(found):
        given[list(ids), point] = True
    return dict(zip(router.labels, given, strict=True))


def where(case, chosen):
    return np.column_stack([case.lat, case.lon, case.time])[chosen].tolist()


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_exact(request, case, runtime):
    if runtime == "c-mcu" and case is conformance.mixed():
        case = conformance.mixed(largest_m=20e3)  # Vast circles take long to trace to a centimetre.
    for label, given in answers(request, case, runtime, None).items():
        assert where(case, case.truth[label] & ~given) == [], label
        # A board's positions are whole centimetres, so next to a boundary it must err outward.
        judged = np.arange(len(given)) < (case.random if runtime == "c-mcu" else len(given))
        assert where(case, given & ~case.truth[label] & judged) == [], label


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_budget(request, case, runtime):
    for label, given in answers(request, case, runtime, BUDGET).items():
        assert where(case, case.truth[label] & ~given) == [], label
        true, false = (
            each[: case.random].sum() for each in (case.truth[label], given & ~case.truth[label])
        )
        assert false <= BUDGET * true + 3 * np.sqrt(BUDGET * true) + 2, label


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_one_budget_plan_gives_the_same_answers_everywhere(request, runtime):
    case = conformance.mixed()
    ours, pythons = (answers(request, case, each, BUDGET) for each in (runtime, "python"))
    assert all(np.array_equal(ours[label], pythons[label]) for label in ours)


def called(request, router, runtime, calls, folder):
    """The labels that each call gives in the language itself, or None if it is refused."""
    if runtime == "sql":
        database = request.getfixturevalue("database")
        database.run(router.files["zones.sql"])
        tries = (database.attempt(f"SELECT to_json(foreshock_zones.{call})") for call in calls)
        return [
            None if "the order is" in each.stderr else json.loads(each.stdout) for each in tries
        ]
    router.write(folder)
    command = command_of(runtime)
    name, frame, form = {
        "lua": ("caller.lua", LUA_CALLER, "function() return zones.%s end"),
        "js": ("caller.mjs", JS_CALLER, "() => zones.%s"),
        "java": ("Caller.java", JAVA_CALLER, "() -> Zones.%s"),
    }.get(runtime, ("caller.py", PYTHON_CALLER, "lambda: zones.%s"))
    if runtime in ("js", "java"):
        calls = [call.replace("_box", "Box") for call in calls]
    (folder / name).write_text(frame % ", ".join(form % call for call in calls))
    if runtime == "java":
        subprocess.run(
            [*command, "-Xlint:all", "-Werror", name, "Zones.java"], cwd=folder, check=True
        )
        command, name = [Path(command[0]).resolve().with_name("java"), "-cp", "."], "Caller"
    lines = subprocess.check_output([*command, name], cwd=folder, text=True).splitlines()
    return [
        None if line == "refused" else [bytes.fromhex(word).decode() for word in line.split()[:-1]]
        for line in lines
    ]


@pytest.mark.parametrize("runtime", LANGUAGES)
def test_labels_stay_text_and_boxes_are_routed(request, runtime, tmp_path):
    model = md.Many().branch(md.Within(md.Box(-5, 175, 5, -175), md.Result("seam")))
    for label in conformance.HOSTILE:
        model.branch(md.Within(md.Circle(md.Point(20, 20), 500e3), md.Result(label)))
    router = md.compile_router(model, target_of(runtime), BUDGET)
    hostile = sorted(conformance.HOSTILE)
    expected = {
        "route(20, 20)": hostile,
        "route(0, 0)": [],
        "route(120, 20)": None,
        "route_box(10, 10, 17, 19)": hostile,
        "route_box(10, 10, 16, 16)": [],
        "route_box(-9, 100, 30, -179)": ["seam"],
        "route_box(-9, -170, 9, 170)": [],
        "route_box(9, 0, -9, 1)": None,
    }
    assert called(request, router, runtime, [*expected], tmp_path) == [*expected.values()]
    assert all(text.isascii() and router.model_hash in text for text in router.files.values())


@pytest.mark.parametrize("runtime", ["java", "lua"])
def test_more_labels_than_a_method_holds(request, runtime, tmp_path):
    labels = [*(f"{number:05}" for number in range(10_000)), "Ж" * 40_000]
    model = md.Many()
    for label in labels:
        model.branch(md.Result(label))
    router = render_router(plan_for(model, "python", None), runtime)
    assert called(request, router, runtime, ["route(1, 2)"], tmp_path) == [labels]


@pytest.mark.parametrize("budget", [None, BUDGET])
@pytest.mark.parametrize("runtime", ["python", "lua", "js", "sql"])
def test_a_model_of_nothing(request, runtime, budget, tmp_path):
    router = md.compile_router(md.Many(), runtime, budget)
    assert called(request, router, runtime, ["route(1, 2)"], tmp_path) == [[]]


def test_sql_refuses_what_postgresql_cannot_hold():
    with pytest.raises(InputError, match="NUL"):
        md.compile_router(md.Result("a\0b"), "sql")


def test_other_processes_generate_the_same_bytes():
    script = """if True:
        import hashlib
        from foreshock_codegen.zones.router import TARGETS, compile_router, render_router
        from tests.zones.conformance import mixed
        for budget in (None, 0.1):
            plan = compile_router(mixed().model, "python", budget).plan
            for target in sorted({*TARGETS} - (set() if budget else {"c-mcu"})):
                print(hashlib.sha256(repr(render_router(plan, target).files).encode()).hexdigest())
    """
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in ("1", "2")
    )
    assert first == second
    assert len(set(first.split())) == 13
