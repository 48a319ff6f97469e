"""Reach or start a Dask cluster, and get the results of batches back in order."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any, TypeVar

from foreshock_codegen.errors import ForeshockError, InputError
from foreshock_codegen.extras import import_extra

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_LOOPBACK = "127.0.0.1"
_CONNECT_TIMEOUT_S = 10
_BATCHES_PER_THREAD = 2
_MOST_WORKERS = 256
# Dask opens an HTTP port even without a dashboard. These leave nothing to ask it for.
_NO_PAGES: dict[str, list[str]] = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}


@contextmanager
def connect(where: str, setting: str = "--dask") -> Iterator[Any]:
    """A client of the scheduler at an address, or of this many new workers on loopback.

    Errors name `setting` as the place where the user gave `where`.
    """
    check_where(where, setting)
    distributed = import_extra("distributed", "dask", setting)
    logging.getLogger("distributed").setLevel(logging.ERROR)  # It reports every connection.
    with ExitStack() as stack:
        cluster = where if ":" in where else stack.enter_context(_local_cluster(distributed, where))
        try:
            client = distributed.Client(cluster, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except ValueError as error:
            raise _no_cluster(where, setting) from error
        except OSError as error:
            raise ForeshockError(f"no Dask scheduler answers at {where}") from error
        yield stack.enter_context(client)


def check_where(where: str, setting: str) -> None:
    if ":" not in where and not (where.isdecimal() and 1 <= int(where) <= _MOST_WORKERS):
        raise _no_cluster(where, setting)


def map_in_order(
    client: Any, work: Callable[[_Item], _Result], items: Iterable[_Item]
) -> Iterator[_Result]:
    """Only a few items are under way at once, so memory stays bounded however many there are."""
    client.wait_for_workers(1)
    window = _BATCHES_PER_THREAD * sum(client.nthreads().values())
    shared = client.scatter(work, broadcast=True, hash=False)
    pending: deque[Any] = deque()
    for item in items:
        pending.append(client.submit(_apply, shared, item, pure=False))
        if len(pending) >= window:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _apply(work: Callable[[_Item], _Result], item: _Item) -> _Result:
    return work(item)


@contextmanager
def _local_cluster(distributed: Any, workers: str) -> Iterator[Any]:
    with (
        import_module("dask").config.set(_NO_PAGES),
        distributed.LocalCluster(
            n_workers=int(workers),
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _no_cluster(where: str, setting: str) -> InputError:
    return InputError(
        f"{where!r} is neither a number of workers nor an address",
        place=setting,
        remedy=f"Give 1 to {_MOST_WORKERS}, or an address such as tcp://{_LOOPBACK}:8786.",
    )
