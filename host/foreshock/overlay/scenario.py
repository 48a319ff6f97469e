"""What a simulation is asked to do. The same scenario always gives the same run."""

from dataclasses import dataclass, fields

from foreshock_codegen.errors import InputError

_RANGES = {
    "nodes": (1, 50_000),
    "fail": (0, 0.9),
    "loss": (0, 0.9),
    "seed": (0, 2**63 - 1),
    "churn": (0, 1),
    "partition_s": (0, 3600),
    "repair_s": (0, 3600),
    "join_rate": (0.1, 1e6),
    "brokers": (1, 256),
    "bridge_ms": (0, 2000),
    "jitter_ms": (0, 2000),
    "baud": (9600, 100_000_000),
    "lookups": (1, 50_000),
    "wide_tree": (0, 50_000),
}


@dataclass(frozen=True)
class Scenario:
    """Each field is an option of `foreshock overlay simulate`, whose help explains it."""

    nodes: int = 100
    fail: float = 0.0
    loss: float = 0.0
    seed: int = 0
    churn: float = 0.0
    partition_s: int = 0
    repair_s: int = 60
    join_rate: float = 100.0
    brokers: int = 16
    bridge_ms: int = 100
    jitter_ms: int = 10
    baud: int = 115_200
    lookups: int = 2000
    wide_tree: int = 200
    proximity: bool = True
    gateway: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in _RANGES.items():
            if not low <= (value := getattr(self, name)) <= high:
                share = " It is a share: 0.1 is 10%." if high <= 1 else ""
                raise InputError(
                    f"{value} is out of range",
                    place=_option(name),
                    remedy=f"Give a number from {low:,} to {high:,}.{share}",
                )
        if self.partition_s and self.brokers < 2:
            raise InputError(
                "a partition cuts the bridges between brokers, and there is only one",
                place="--partition-s",
                remedy="Give --brokers 2 or more.",
            )

    @property
    def command(self) -> str:
        """The command that runs this scenario."""
        words = ["foreshock overlay simulate"]
        for field in fields(self):
            value = getattr(self, field.name)
            if value is False:
                words.append(_option(f"no_{field.name}"))
            elif value != field.default or field.name in {"nodes", "seed"}:
                words.append(f"{_option(field.name)} {value}")
        return " ".join(words)


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")
