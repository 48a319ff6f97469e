"""`foreshock drill` and `foreshock nodes`: commands to a running fleet."""

from typing import TYPE_CHECKING, Annotated

import typer

from foreshock.cli import commanding
from foreshock.cli.commanding import WAIT_S, FleetOption, WaitOption, finite, say
from foreshock.cli.options import FLEET_FILE, JsonOption
from foreshock_codegen.errors import InputError

if TYPE_CHECKING:
    from foreshock.fleet.commands import Command
    from foreshock.fleet.fleet import Fleet

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Command a running node.")

NodeArgument = Annotated[str, typer.Argument(help="Its name in the fleet file.")]


@app.command()
def move(
    node: NodeArgument,
    lat: Annotated[float, typer.Option(min=-90, max=90, callback=finite, help="Degrees north.")],
    lon: Annotated[float, typer.Option(min=-180, max=180, callback=finite, help="Degrees east.")],
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Give a node a new position. It stores it, and follows the zones that it is then in."""
    from foreshock.fleet import commands
    from foreshock_codegen.zones import labels_ever

    fleet = commanding.keyed_fleet(file)
    _ask(fleet, node, commands.move(lat, lon), wait, as_json)
    if not as_json:
        zones = ", ".join(labels_ever(fleet.zone_model, lat, lon)) or "no zone"
        say(f"{node} is now at {lat}, {lon}, in {zones}.")
        say(f"Put that position in {fleet.file} too, or the next build will undo the move.")


@app.command()
def leave(
    node: NodeArgument,
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Take a node out of the ring before it is switched off, so that no one waits for it."""
    from foreshock.fleet.wire import messages

    _ask(commanding.keyed_fleet(file), node, messages.Leave, wait, as_json)
    if not as_json:
        say(f"{node} has left the ring, and gets no alerts until it restarts.")


@app.command()
def restart(
    node: NodeArgument,
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Boot a node again. One that had left rejoins the ring."""
    from foreshock.fleet.wire import messages

    _ask(commanding.keyed_fleet(file), node, messages.Restart, wait, as_json)
    if not as_json:
        say(f"{node} is restarting.")


def _ask(fleet: "Fleet", node: str, command: "Command", wait_s: float, as_json: bool) -> None:
    from foreshock.fleet.commands import open_commander

    commanding.check_names(fleet, "node", [node], fleet.spec.nodes)
    with open_commander(fleet, wait_s) as commander:
        results = commander.ask_all({node: command})
    if as_json:
        commanding.print_json(results)
    commanding.require_obeyed(results)


def drill(
    zone: Annotated[
        list[str] | None, typer.Option(help="Only this zone; repeat it for more. [default: all]")
    ] = None,
    intensity: Annotated[
        float, typer.Option(min=1, max=12, callback=finite, help="On the Mercalli scale.")
    ] = 10.0,
    seconds: Annotated[int, typer.Option(min=1, max=600, help="Until the pins fall.")] = 10,
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Raise the alert pins of a running fleet, with an alert that is marked as a drill."""
    from foreshock.fleet import commands

    fleet = commanding.keyed_fleet(file)
    zones = _drilled_zones(fleet, zone)
    with commands.open_commander(fleet, wait) as commander:
        for label, number in zones.items():
            results = commander.ask_anyone(commands.drill(number, intensity, seconds))
            if as_json:
                commanding.print_json(results, zone=label)
            commanding.require_obeyed(results)
            if not as_json:
                [starter] = results
                where = "outside the zones" if label is None else f"in {label}"
                say(f"{starter} started a drill {where}: intensity {intensity:g} for {seconds} s.")


def _drilled_zones(fleet: "Fleet", chosen: list[str] | None) -> dict[str | None, int]:
    """Their numbers by label. None stands for the nodes that are in no zone."""
    from foreshock.fleet.build import compile_zones
    from foreshock.fleet.wire.messages import NO_ZONE

    if fleet.spec.gauges:
        raise InputError(
            "gauges take no alerts, so they have no drill",
            file=fleet.file,
            place="gauges",
            remedy="Try their warning pins with `foreshock replay`.",
        )
    labels = compile_zones(fleet).labels
    commanding.check_names(fleet, "zone", chosen or (), labels)
    zones: dict[str | None, int] = {label: labels.index(label) for label in chosen or labels}
    # A node may have been moved since the file was written, so no zone is taken to be empty.
    return zones if chosen else {**zones, None: NO_ZONE}
