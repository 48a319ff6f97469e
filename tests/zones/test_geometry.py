"""The bounds that the planner's guarantees rest on."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from foreshock_codegen.zones import expr
from foreshock_codegen.zones.plane import area_m2, rings
from tests.zones import harness


@given(
    lat=st.floats(-90, 90),
    lon=st.floats(-180, 180),
    radius=st.floats(0, 7.32).map(lambda power: 10**power) | st.floats(1e6, 2.1e7),
)
def test_a_bracket_lies_on_both_sides_of_its_circle(lat, lon, radius):
    bracket = expr.bracket(expr.Disc(lat, lon, radius), 0.002)
    rng = np.random.default_rng(2)
    lats, lons = harness.joined(
        harness.at_distances(rng, lat, lon, radius + harness.nudges(rng, 1000, radius)),
        harness.at_poles_and_antimeridian(rng, 100),
        harness.uniform(rng, 200),
    )
    inside = harness.distances(lat, lon, lats, lons) <= radius
    assert shapely.intersects_xy(bracket.outer, lons, lats)[inside].all()
    assert inside[shapely.intersects_xy(bracket.inner, lons, lats)].all()
    assert area_m2(bracket.outer) <= 1.02 * area_m2(bracket.inner)


@pytest.mark.parametrize(
    "corners",
    [
        [(0, 0), (40, 10), (20, 80)],
        [(10, -89), (11, -89), (11, -90)],
        [(5, 5), (5.01, 5), (5, 5.01)],
    ],
)
def test_areas_agree_with_pyproj_on_short_edges(corners):
    shape = shapely.Polygon(corners)
    (ring,) = rings(shape.segmentize(shape.length / 20_000))
    expected = abs(harness.GEOD.polygon_area_perimeter(*ring.T)[0])
    assert area_m2(shape) == pytest.approx(expected, rel=1e-6)
