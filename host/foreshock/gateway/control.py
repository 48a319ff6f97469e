"""Requests to a running gateway, over its flow's control socket."""

from pathlib import Path

from foreshock.flow.editing.control import Message, NotRunningError, ask
from foreshock.flow.store.codec import decode, encode
from foreshock.quakes.model import Hazard
from foreshock_codegen.errors import ForeshockError, InputError

_LONGEST_HAZARD = 400_000  # Bytes, so that its hexadecimal form fits in a request.


def require_stopped(fleet_file: Path) -> None:
    """Clearer than the complaint about its ports that would come otherwise."""
    try:
        ask(fleet_file, {"do": "show"})
    except NotRunningError:
        return
    raise ForeshockError(f"the gateway of {fleet_file} is running already")


def send_hazard(fleet_file: Path, hazard: Hazard) -> None:
    """It is in the gateway's store when this returns."""
    if len(data := encode(hazard)) > _LONGEST_HAZARD:
        raise InputError("the area has too many corners", remedy="Simplify it to 20,000 or fewer.")
    try:
        ask(fleet_file, {"do": "trigger", "hazard": data.hex()})
    except NotRunningError:
        remedy = "Start it with `foreshock gateway run`, or name its file with --fleet."
        raise InputError("its gateway is not running", file=fleet_file, remedy=remedy) from None


def hazard_in(request: Message) -> Hazard | None:
    match request:
        case {"do": "trigger", "hazard": str(text)}:
            try:
                hazard = decode(bytes.fromhex(text))
            except ValueError:
                return None
            return hazard if isinstance(hazard, Hazard) else None
    return None
