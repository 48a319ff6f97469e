"""Level and rate-of-rise rules, written as an LSTM's weights.

So a node with no history runs the same code as any other, and learns in the same way: the rules are
its shipped output layer, and the units that they leave unused offer it its leaders' news.
"""

import numpy as np

from foreshock_codegen.agent.formats import CERTAIN, GATES
from foreshock_codegen.agent.network import Network
from foreshock_codegen.agent.site import FEATURE_COUNT, FORECAST_BITS, TERMS, Site

RULES_THRESHOLD = CERTAIN // 4

_HEIGHT, _RISE, _FORECAST = range(3)
_FULLY = 7.5  # A gate's logit that holds it open, or shut.
_STEEPEST_TREND = 4  # Steps; a rise says little about what comes later than that.


def rules_site(site: Site) -> Site:
    """Its forecast is that the present rise goes on."""
    trend = min(site.horizon, _STEEPEST_TREND) << FORECAST_BITS
    return site.model_copy(update={"forecast_weights": (0, trend, *(0,) * (TERMS - 2))})


def rules_network(hidden: int) -> Network:
    """Warns where the level is near the onset level, or its rise would take it there."""
    # Each unit is (input, gain, offset, output weight), and has no memory.
    units = [(_FORECAST, 2.0, 1.0, 3.0), (_HEIGHT, 2.0, 1.0, 1.5)]
    units += [(feature, 3.0, 0.0, 0.0) for feature in range(_FORECAST + 1, FEATURE_COUNT)]
    units += [(_RISE, 3.0, 0.0, 0.0), (_HEIGHT, 6.0, 1.0, 0.0), (_FORECAST, 4.0, -1.0, 0.0)]
    units += [(feature, 3.0, -1.5, 0.0) for feature in range(_FORECAST + 1, FEATURE_COUNT)]

    weights = np.zeros((len(GATES), hidden, FEATURE_COUNT + hidden))
    bias, head = np.zeros((len(GATES), hidden)), np.zeros(hidden)
    bias[[GATES.index("input"), GATES.index("output")]] = _FULLY
    bias[GATES.index("forget")] = -_FULLY
    candidate = GATES.index("candidate")
    for unit, (feature, gain, offset, weight) in enumerate(units[:hidden]):
        weights[candidate, unit, feature], bias[candidate, unit], head[unit] = gain, offset, weight
    return Network(weights, bias, head, np.array([-3.0]))
