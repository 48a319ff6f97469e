"""What fleet.toml may hold. templates/fleet.toml.j2 explains every key."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from foreshock.fleet.boards import load_board
from foreshock.fleet.wire.messages import MAX_FLEET_NAME, MAX_LEADERS
from foreshock.flow import FlowSpec
from foreshock_codegen.errors import InputError
from foreshock_codegen.files import Settings
from foreshock_codegen.files.wording import spell_key
from foreshock_codegen.zones.schema import Position, Zone

DEFAULT_BOARD = "nucleo-l073rz"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")


def _topic_safe(name: str) -> str:
    if not re.fullmatch(rf"[A-Za-z0-9_.-]{{1,{MAX_FLEET_NAME}}}", name):
        raise InputError(
            f"{name!r} cannot be part of an MQTT topic here",
            remedy=f"Use up to {MAX_FLEET_NAME} ASCII letters, digits, '-', '_' and '.'.",
        )
    return name


def _known_board(board: str) -> str:
    return load_board(board).id


class Node(Position):
    board: Annotated[str, AfterValidator(_known_board)] = DEFAULT_BOARD
    leaders: Annotated[tuple[str, ...], Field(max_length=MAX_LEADERS)] | None = None


class Router(Settings):
    max_false_positive: float = Field(default=0.1, ge=0.001, le=1)


def _require_below(settings: Settings, lower: str, upper: str) -> None:
    low, high = getattr(settings, lower), getattr(settings, upper)
    if low >= high:
        raise InputError(
            f"{low:g} is not below {upper}, which is {high:g}",
            place=lower,
            remedy=f"Lower {lower} or raise {upper}.",
        )


class Detector(Settings):
    highpass_hz: float = Field(default=1.0, ge=0.1, le=10)
    sta_s: float = Field(default=0.5, ge=0.05, le=60)
    lta_s: float = Field(default=10.0, ge=1, le=600)
    trigger_on: float = Field(default=4.0, gt=1, le=250)
    trigger_off: float = Field(default=1.5, ge=1, le=250)
    noise_floor_ug: int = Field(default=10, ge=1, le=65_535)

    @model_validator(mode="after")
    def _can_trigger(self) -> Self:
        _require_below(self, "sta_s", "lta_s")
        _require_below(self, "trigger_off", "trigger_on")
        if self.trigger_on >= (most := self.lta_s / self.sta_s):
            raise InputError(
                f"the ratio can never reach {self.trigger_on:g}, as lta_s / sta_s is {most:g}",
                place="trigger_on",
                remedy="Lower trigger_on, or lengthen lta_s.",
            )
        return self


class Agent(Settings):
    onset_g: float = Field(default=0.01, ge=0.0005, le=0.5)
    clear_g: float = Field(default=0.003, ge=1e-6, le=0.5)
    horizon_s: float = Field(default=4.0, ge=0.25, le=30)
    hidden: int = Field(default=16, ge=1, le=64)
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _can_clear(self) -> Self:
        _require_below(self, "clear_g", "onset_g")
        return self


class BrokerAddress(Settings):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=1883, ge=1, le=65_535)
    managed: bool = False

    @model_validator(mode="after")
    def _managed_on_loopback(self) -> Self:
        if self.managed and self.host not in _LOOPBACK_NAMES:
            raise InputError(
                "a managed broker has no passwords, so it listens on loopback only",
                place="host",
                remedy='Use "127.0.0.1", or set managed = false and run the broker yourself.',
            )
        return self


class Gateway(Settings):
    catalog: Annotated[str, Field(min_length=1)] | None = None
    flow: FlowSpec | None = None


class FleetFile(Settings):
    version: Literal[1] = Field(description="the file's format, which is 1")
    name: Annotated[str, AfterValidator(_topic_safe)] = Field(description="a name for the fleet")
    nodes: dict[str, Node] = Field(
        min_length=1, description="a table [nodes.NAME] with lat and lon for each node"
    )
    zones: dict[str, Zone] = Field(default_factory=dict)
    router: Router = Router()
    detector: Detector = Detector()
    agent: Agent = Agent()
    brokers: tuple[BrokerAddress, ...] = Field(default=(BrokerAddress(managed=True),), min_length=1)
    gateway: Gateway = Gateway()

    @model_validator(mode="after")
    def _leaders_exist(self) -> Self:
        for name, node in self.nodes.items():
            leaders = node.leaders or ()
            for index, leader in enumerate(leaders):
                if leader == name or leader not in self.nodes or leader in leaders[:index]:
                    raise InputError(
                        f"{leader!r} cannot lead this node",
                        place=spell_key(["nodes", name, "leaders", index]),
                        remedy="Name other nodes of this file, each once.",
                    )
        return self
