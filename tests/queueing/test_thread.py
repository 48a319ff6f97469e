import math

import numpy as np
import pytest

from foreshock.queueing import Load, estimate_thread
from foreshock_codegen.errors import InputError
from tests.queueing.oracles import first_come_first_served


def test_the_wait_matches_a_simulation_of_two_classes():
    random, jobs = np.random.default_rng(2), 1_000_000
    arrivals = np.cumsum(random.exponential(1 / 110, jobs))
    services = np.where(random.random(jobs) < 10 / 110, random.exponential(0.04, jobs), 0.002)
    waits = first_come_first_served(arrivals, services) - services - arrivals

    estimate = estimate_thread({"decode": Load(100, 0.002, 0), "locate": Load(10, 0.04, 0.04**2)})

    assert estimate.wait == pytest.approx(waits.mean(), rel=0.03)
    assert estimate.blocks == pytest.approx({"decode": 0.2, "locate": 0.4})
    assert (estimate.bottleneck, estimate.headroom) == ("locate", pytest.approx(1 / 0.6))


def test_blocks_that_would_each_cope_can_overload_one_thread():
    estimate = estimate_thread({"a": Load(6, 0.1, 0), "b": Load(6, 0.1, 0)})
    assert (estimate.stable, estimate.wait) == (False, None)


def test_an_idle_thread_has_no_bottleneck():
    estimate = estimate_thread({"a": Load(0, 0, 0)})
    assert (estimate.bottleneck, estimate.headroom, estimate.wait) == (None, None, 0)


@pytest.mark.parametrize("bad", [-1, math.nan, math.inf])
def test_a_bad_measurement_names_its_block(bad):
    with pytest.raises(InputError, match=r"decode\.service_mean"):
        estimate_thread({"decode": Load(1, bad, 0)})
