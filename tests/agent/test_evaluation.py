import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.agent.evaluation import average_precision, best_threshold, skill_of
from foreshock_codegen.agent.site import MISSING
from foreshock_codegen.agent.surges import NEVER, examples_of, steps_to_next
from tests.agent.node import SITE, streams_from

LOW, HIGH = -2000, 600

pytestmark = pytest.mark.native


def examples(levels, horizon):
    return examples_of(streams_from(levels, site=SITE.model_copy(update={"horizon": horizon})))


@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_waits_count_to_the_next_onset_strictly_ahead(onsets):
    expected = [
        next((ahead for ahead, onset in enumerate(onsets[step + 1 :], 1) if onset), NEVER)
        for step in range(len(onsets))
    ]
    assert steps_to_next(np.array(onsets)[:, None]).ravel().tolist() == expected


def test_surges_and_the_unknown_end_are_not_scored():
    found = examples([LOW, LOW, LOW, HIGH, HIGH, LOW, LOW, LOW], horizon=2)
    assert found.labels.ravel().tolist() == [0, 1, 1, 0, 0, 0, 0, 0]
    assert found.scored.ravel().tolist() == [1, 1, 1, 0, 0, 1, 0, 0]


def test_steps_with_a_gap_in_their_horizon_are_not_scored():
    found = examples([LOW, LOW, LOW, MISSING, LOW, LOW, LOW], horizon=2)
    assert found.scored.ravel().tolist() == [1, 0, 0, 0, 1, 0, 0]


@given(st.lists(st.integers(0, 5), min_size=20, max_size=20))
def test_average_precision_is_the_mean_precision_at_each_positive(scores):
    found, column = examples(([LOW] * 9 + [HIGH]) * 2, horizon=3), np.array(scores)[:, None]
    labels, counted = found.labels[found.scored], column[found.scored]
    expected = np.mean([labels[counted >= score].mean() for score in counted[labels]])
    assert average_precision(column, found) == pytest.approx(expected)


def test_threshold_separates_what_can_be_separated():
    found = examples([LOW] * 6 + [HIGH] + [LOW] * 3, horizon=2)
    assert best_threshold(np.array([[5, 80, 7, 90, 700, 300, 0, 2, 0, 0]]).T, found) == 300


def test_skill_counts_the_earliest_true_warning_of_each_onset():
    found = examples(([LOW] * 19 + [HIGH]) * 2 + [LOW] * 3, horizon=3)
    probability = np.zeros((43, 1), int)
    probability[[2, 14, 15, 17]] = 100  # Too early; 5 steps ahead; no new crossing; a repeat.
    skill = skill_of(probability, 100, found, step_ms=500)
    assert (skill.median_lead_s, skill.onsets_warned) == (2.5, 0.5)
    assert skill.false_warnings == pytest.approx(1 / 3)
    assert skill.false_warnings_per_day == pytest.approx(86_400 / (38 * 0.5))
    assert skill_of(probability, 101, found, step_ms=500).median_lead_s is None
