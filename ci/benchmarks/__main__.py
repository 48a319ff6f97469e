import argparse
import json
import pkgutil
from dataclasses import asdict
from importlib import import_module

from ci import benchmarks
from ci.benchmarks import Figure


def describe(figure: Figure) -> str:
    line = f"{figure.name}: {_number(figure.ours)} {figure.unit}"
    if figure.peer is not None:
        line += f"; {figure.peer_name}: {_number(figure.peer)}"
    return f"{line} (target: {figure.target})" if figure.target else line


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def main() -> None:
    known = [each.name for each in pkgutil.iter_modules(benchmarks.__path__) if each.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="ci/bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    parser.add_argument("--json", action="store_true", help="one object a line")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no benchmark {min(unknown)!r}; choose from {', '.join(known)}")
    for name in arguments.names or known:
        for figure in import_module(f"ci.benchmarks.{name}").figures():
            print(json.dumps(asdict(figure)) if arguments.json else describe(figure), flush=True)


main()
