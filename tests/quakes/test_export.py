import json
from dataclasses import replace

import obspy
from obspy.io.quakeml.core import _validate

from foreshock.quakes.events.export import to_geojson, to_quakeml
from foreshock.quakes.events.files import read_events
from foreshock.quakes.events.store import EventStore
from foreshock.quakes.model import Arrival, Event
from tests.support import foreshock

T = 1562383193.04
ARRIVALS = (Arrival("the old mill", T + 2, "P", 0.1), Arrival("b", T + 4, "S", -0.2))
OWN = Event("fs1", 3, T, 35.77, -117.6, 8.0, 6.9, 7.6, 2.5, 0.2, ARRIVALS)
ODD = Event("a:b %é", 1, -1e9, 0, 0, source="x", kind="ufo", place="<Köln> & \x01co")


def test_obspy_validates_and_reads_the_quakeml(tmp_path):
    file = tmp_path / "events.xml"
    file.write_bytes(to_quakeml([OWN, ODD, replace(OWN, id="gone", retracted=True)]).encode())
    assert _validate(str(file), verbose=True)
    own, odd, gone = obspy.read_events(file)
    origin = own.preferred_origin()
    assert (origin.time.timestamp, origin.longitude, origin.depth) == (T, -117.6, 8000)
    assert origin.origin_uncertainty.horizontal_uncertainty == 2500
    assert origin.arrivals[1].pick_id.get_referred_object().time.timestamp == T + 4
    assert own.preferred_magnitude().mag == 6.9
    assert (odd.event_descriptions[0].text, odd.magnitudes) == ("<Köln> & co", [])
    assert gone.event_type == "not existing"


def test_geojson_reads_back(tmp_path):
    (tmp_path / "events.json").write_text(to_geojson([OWN]))
    [event] = read_events([tmp_path / "events.json"])
    assert (event.id, event.time, event.lat, event.depth_km) == ("fs1", T, 35.77, 8.0)


def test_a_gateway_folder_is_listed(tmp_path):
    with EventStore(tmp_path / "gateway" / "events.sqlite") as store:
        store.add([OWN, ODD], T)
        listed = foreshock("quakes", "list", tmp_path, "--min-mag", "6.9", "--json", cwd=tmp_path)
    [line] = listed.stdout.splitlines()
    assert json.loads(line)["time"] == "2019-07-06T03:19:53.040Z"


def test_a_day_of_real_swarms_loses_no_event(shared_data):
    file = shared_data / "quakes/feeds/usgs_all_day_2021.geojson"
    expected = {feature["id"] for feature in json.loads(file.read_bytes())["features"]}
    assert {event.id for event in read_events([file, file])} == expected


def test_two_agencies_real_reports_of_one_earthquake_merge(shared_data):
    feeds = shared_data / "quakes/feeds"
    events = read_events([feeds / "geofon.quakeml.xml", feeds / "usgs_all_day_2021.geojson"])
    [event] = [each for each in events if "us7000dzhk" in each.aliases]
    assert (event.id, event.source, event.mag) == ("gfz2021inzw", "usgs", 4.9)
