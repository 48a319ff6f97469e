import numpy as np
import pytest
from scipy import signal

from foreshock.quakes.sensor import CHIPS, AddedNoise

RATE_HZ, COUNT = 125, 15_000
DATASHEET = 25e-6 * 9.80665  # m/s² per √Hz


def density(rows):
    hz, power = signal.welch(rows, RATE_HZ, axis=0)
    return np.sqrt(power[(hz > 2) & (hz < 20)].mean())


@pytest.mark.parametrize("share", [0, 0.4, 1])
def test_a_record_ends_up_with_the_datasheet_noise_once(share):
    ground = np.random.default_rng(0).normal(0, share * DATASHEET * 62.5**0.5, (COUNT, 3))
    shaken = ground.copy()
    shaken[3000:9000] += np.random.default_rng(1).normal(0, 1, (6000, 3))
    shaken[:500] = np.nan
    added = AddedNoise(CHIPS["adxl355"], shaken, RATE_HZ, "mill").rows(0, COUNT)
    assert density(ground + added) == pytest.approx(DATASHEET, rel=0.05)


def test_stations_and_stretches_have_their_own_noise_and_it_repeats():
    def rows(station, first):
        return AddedNoise(CHIPS["adxl355"], np.empty((0, 3)), RATE_HZ, station).rows(first, 9)

    assert (rows("mill", 0) == rows("mill", 0)).all()
    assert (rows("mill", 0) != rows("ford", 0)).all()
    assert (rows("mill", 0) != rows("mill", 9)).all()
