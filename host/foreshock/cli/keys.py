"""`foreshock keys`: replace the fleet key of a running fleet."""

from typing import TYPE_CHECKING, Annotated

import typer

from foreshock.cli import commanding
from foreshock.cli.commanding import WAIT_S, FleetOption, WaitOption, say
from foreshock.cli.options import FLEET_FILE, JsonOption
from foreshock_codegen.errors import InputError

if TYPE_CHECKING:
    from foreshock.fleet.commands import Result

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Manage the fleet's keys.")

_STOPPED = (
    "The rotation is unfinished, and the old key may still work. "
    "Run it again to resume, with --force to go on without them."
)
_LEFT_BEHIND = "The others have the new key. Bring these back with `foreshock keys send`."


@app.command()
def rotate(
    revoke: Annotated[
        list[str] | None, typer.Option(metavar="NODE", help="Shut this node out for good.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Leave silent nodes behind.")] = False,
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Give the running nodes a new fleet key, or resume doing so."""
    from foreshock.fleet import rotation
    from foreshock.fleet.commands import open_commander

    fleet = commanding.keyed_fleet(file)
    commanding.check_names(fleet, "node", revoke or (), fleet.spec.nodes)
    failures: dict[str, Result] = {}
    with open_commander(fleet, wait) as commander:
        for done in rotation.rotate(commander, revoke or (), force=force):
            failures |= done.failures
            if as_json:
                commanding.print_json(done.results, round=done.number)
            else:
                share = f"{len(done.results) - len(done.failures)} of {len(done.results)}"
                say(f"Round {done.number}: {share} nodes {rotation.ROUNDS[done.number]}.")
    commanding.require_obeyed(failures, _LEFT_BEHIND if force else _STOPPED)
    if revoke and not as_json:
        say(f"Revoked {', '.join(revoke)}. Run `foreshock brokers` to end their logins too.")


@app.command()
def send(
    nodes: Annotated[list[str] | None, typer.Argument(help="[default: all]")] = None,
    file: FleetOption = FLEET_FILE,
    wait: WaitOption = WAIT_S,
    as_json: JsonOption = False,
) -> None:
    """Give the present fleet key to nodes that missed a rotation."""
    from foreshock.fleet.commands import open_commander
    from foreshock.fleet.keys import keys_of
    from foreshock.fleet.rotation import send_keys

    fleet = commanding.keyed_fleet(file)
    keys = keys_of(fleet)
    commanding.check_names(fleet, "node", nodes or (), fleet.spec.nodes)
    if revoked := sorted(set(nodes or ()) & set(keys.revoked)):
        raise InputError(
            f"{revoked[0]!r} is revoked, and whoever has it could read a key sent to it",
            file=fleet.file,
            remedy="Give its replacement a new name.",
        )
    with open_commander(fleet, wait) as commander:
        results = send_keys(commander, keys, nodes or fleet.spec.nodes)
    if as_json:
        commanding.print_json(results)
    elif obeyed := [name for name, result in results.items() if result.obeyed]:
        say(f"These have the present key: {', '.join(obeyed)}.")
    commanding.require_obeyed(results)
