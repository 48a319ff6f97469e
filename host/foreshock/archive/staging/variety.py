"""A ranking scores each scene alone, but one good scene of a place makes the next less needed."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import shapely

from foreshock.archive import factors
from foreshock.archive.items import Key
from foreshock.archive.ranking import RankedItem

_MOST_HALVINGS = 50


def priorities(ranked: Sequence[RankedItem]) -> list[tuple[Key, float]]:
    """Of items that come best first. Each better one of its kind over its middle halves a score.

    What an item owes to requests is not halved.
    """
    kinds = defaultdict(list)
    for each in ranked:
        kinds[_kind(each)].append(each)
    found = []
    for alike in kinds.values():
        for each, rivals in zip(alike, _rivals(alike), strict=True):
            observed = factors.demand(each.requests)
            foreseen = (each.score - observed) * 0.5 ** min(rivals, _MOST_HALVINGS)
            found.append((each.key, float(observed + foreseen)))
    return sorted(found, key=lambda pair: -pair[1])


def _kind(each: RankedItem) -> Hashable:
    item = each.item
    sharpness = item.resolution_m and round(math.log10(item.resolution_m))
    return item.collection, item.is_radar, sharpness, each.reason and each.reason.is_after


def _rivals(alike: Sequence[RankedItem]) -> list[int]:
    footprints = np.array([each.footprint for each in alike], object)
    middles = shapely.STRtree(shapely.point_on_surface(footprints))
    over, under = middles.query(footprints, "intersects")
    return list(np.bincount(under[over < under], minlength=len(alike)))
