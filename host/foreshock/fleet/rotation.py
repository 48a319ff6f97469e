"""Replaces the fleet key in three rounds, so that any two nodes share a key throughout.

The secrets file records each round before any node hears of it, so a rotation can be resumed.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from foreshock.fleet.commands import Commander, Result, change
from foreshock.fleet.keys import Keys, keyring_of, new_key
from foreshock_codegen.errors import ForeshockError

ROUNDS = {1: "accept the new key", 2: "use the new key", 3: "drop the old key"}


@dataclass(frozen=True)
class Round:
    number: int
    results: dict[str, Result]

    @property
    def failures(self) -> dict[str, Result]:
        return {name: result for name, result in self.results.items() if not result.obeyed}


def send_keys(commander: Commander, keys: Keys, names: Collection[str]) -> dict[str, Result]:
    command = change(fleet_key=keys.fleet_key, previous_key=keys.previous_key)
    return commander.ask_all({name: command for name in names if name not in keys.revoked})


def rotate(
    commander: Commander, revoke: Collection[str] = (), *, force: bool = False
) -> Iterator[Round]:
    """Start or resume. Stops after a round that some node fails, unless `force` leaves it out."""
    keyring = keyring_of(commander.fleet)
    keys = _opening(keyring.current(), revoke)
    names = list(commander.fleet.spec.nodes)
    keyring.save(keys)
    while keys.stage:
        done = Round(keys.stage, send_keys(commander, keys, names))
        yield done
        if done.failures and not force:
            return
        if keyring.current() != keys:
            raise ForeshockError("another rotation has changed the keys; leave the rest to it")
        names = [name for name in names if name not in done.failures]
        keys = _following(keys)
        keyring.save(keys)


def _opening(keys: Keys, revoke: Collection[str]) -> Keys:
    # A node that is revoked in mid-rotation may hold the new key already, so that goes too.
    if keys.stage in ROUNDS and set(revoke) <= set(keys.revoked):
        return keys
    revoked = tuple(sorted({*keys.revoked, *revoke}))
    return replace(keys, previous_key=new_key(), revoked=revoked, stage=1)


def _following(keys: Keys) -> Keys:
    if keys.stage == 1:
        return replace(keys, fleet_key=keys.previous_key, previous_key=keys.fleet_key, stage=2)
    return replace(keys, previous_key=b"", stage=3 if keys.stage == 2 else 0)
