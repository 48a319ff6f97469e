"""Answers reached without the solver's formulas."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve


def stationary(start, moves):
    """The steady state of the finite Markov chain that `moves(state)` unfolds from `start`."""
    states, index, entries = [start], {start: 0}, []
    for state in states:
        for target, rate in moves(state):
            if rate > 0:
                if target not in index:
                    index[target] = len(states)
                    states.append(target)
                entries += [
                    (index[target], index[state], rate),
                    (index[state], index[state], -rate),
                ]
    rows, columns, rates = zip(*entries, strict=True)
    balance = sparse.csc_array((rates, (rows, columns)))
    weights = np.r_[1.0, spsolve(balance[1:, 1:], -balance[1:, [0]].toarray().ravel())]
    return dict(zip(states, weights / weights.sum(), strict=True))


def station_chain(station, phases, repeats, room=1500):
    """(P(empty), mean number, mean queue) with Erlang service, breakdowns and feedback."""

    def moves(state):
        jobs, phase, up = state
        if jobs < room:
            yield (jobs + 1, phase, up), station.arrival_rate
        if not up:
            yield (jobs, phase, True), station.repair_rate
            return
        if jobs or station.fails == "anytime":
            yield (jobs, phase, False), station.failure_rate
        speed = station.service_rate * phases
        if jobs and phase + 1 < phases:
            yield (jobs, phase + 1, True), speed
        elif jobs:
            yield (jobs - 1, 0, True), speed * (1 - repeats)
            yield (jobs, 0, True), speed * repeats

    chain = stationary((0, 0, True), moves).items()
    return (
        sum(p for (jobs, *_), p in chain if jobs == 0),
        sum(p * jobs for (jobs, *_), p in chain),
        sum(p * max(jobs - 1, 0) for (jobs, *_), p in chain),
    )


def first_come_first_served(arrivals, services):
    """Departure times from one server."""
    work_done = np.cumsum(services)
    return work_done + np.maximum.accumulate(arrivals - (work_done - services))
