import numpy as np
import pytest

from foreshock.training.scores import Truth
from foreshock_codegen.agent.surges import Examples, onsets_of, steps_to_next

HOUR_S = 3600


def truth_of(surging, horizon, first_row):
    blank = np.zeros(surging.shape, np.int16)
    wait = steps_to_next(onsets_of(surging))
    return Truth(Examples(blank, blank, blank, surging, wait, ~surging, horizon), first_row, HOUR_S)


def test_leads_and_false_alarms_are_counted_in_the_test_rows():
    surging, warnings = np.zeros((2, 60, 2), bool)
    surging[[5, 30, 31, 50], 0] = True
    warnings[[4, 27, 29, 40], 0] = True  # In training; true; true again; false.
    warnings[20, 1] = True
    score = truth_of(surging, 2, 12).score("agent", 100 * warnings, 50, warnings)
    assert (score.onsets.tolist(), score.warned.tolist()) == ([2, 0], [1, 0])
    assert score.leads_s.tolist() == [3 * HOUR_S]
    assert score.false_alarms_per_day == pytest.approx(0.5)
    assert score.operating_point == pytest.approx((1 / 4, 1 / 4))


def test_a_calm_test_period_has_false_alarms_only():
    surging, warnings = np.zeros((2, 48, 1), bool)
    warnings[30] = True
    score = truth_of(surging, 2, 24).score("agent", 100 * warnings, 50, warnings)
    assert (score.average_precision, score.warned_share, score.median_lead_s) == (None, None, None)
    assert score.false_alarms_per_day == 1
