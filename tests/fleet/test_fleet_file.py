import tomllib

import pytest

from foreshock.fleet import build, schema
from foreshock.fleet.fleet import default_fleet, load_fleet
from foreshock.fleet.starter import starter_text
from foreshock.gateway.assembly import check_flow
from foreshock.gateway.catalogue import named_catalogue
from foreshock.quakes.model import Station
from foreshock_codegen.errors import InputError

MANY_ZONES = "".join(
    f"[zones.z{i}]\ncentre = {{ lat = 42.35, lon = 13.4 }}\nradius_km = 1\n" for i in range(9)
)


def checked(folder, old="", new=""):
    text = starter_text()
    assert old in text
    file = folder / "fleet.toml"
    file.write_text(text.replace(old, new, 1))
    fleet = load_fleet(file)
    check_flow(fleet)
    build.compile_zones(fleet)
    named_catalogue(fleet)
    return fleet


@pytest.mark.parametrize(
    ("old", "new", "key", "remedy"),
    [
        ("version = 1", "version = 2", "version", "1"),
        ('name = "fleet"', 'name = "my/fleet"', "name", "letters, digits"),
        ("lat = 42.47", "latitude = 42.47", "nodes.ridge.latitude", "Did you mean lat?"),
        ("lat = 42.47", "lat = 142.47", "nodes.ridge", "swapped"),
        ("lon = 13.31", "", "nodes.ridge.lon", "degrees east"),
        ('"nucleo-l073rz"', '"nucleo-l073"', "nodes.ridge.board", "nucleo-l073rz"),
        ("lat = 42.47", 'lat = 42.47\nleaders = ["x"]', "nodes.ridge.leaders[0]", "other nodes"),
        ("radius_km = 16", "", "zones.town", "radius_km"),
        ("radius_km = 16", "radius_km = -1", "zones.town.radius_km", "0"),
        ("radius_km = 16", "radius_km = 0.00001", "town", "Widen it"),
        ("[router]", MANY_ZONES + "[router]", "nodes.school", "Merge or remove"),
        ("trigger_on = 4.0", "trigger_on = 1.2", "detector.trigger_off", "raise trigger_on"),
        ("trigger_on = 4.0", "trigger_on = 25", "detector.trigger_on", "lengthen lta_s"),
        ("sta_s = 0.5", "sta_s = 20", "detector.sta_s", "raise lta_s"),
        ("clear_g = 0.003", "clear_g = 0.3", "agent.clear_g", "raise onset_g"),
        ("hidden = 16", "hidden = 1000", "agent.hidden", "64"),
        ('host = "127.0.0.1"', 'host = "example.invalid"', "brokers[0].host", "managed = false"),
        ("# catalog", "catalog", "gateway.catalog", "leave the key out"),
        ('kind = "rank"', 'kind = "rnk"', "gateway.flow.blocks.rank.kind", "rank"),
        ("min_mag", "minmag", "gateway.flow.blocks.significant.minmag", "min_mag"),
        ("decode.picks ->", "decode.shaking ->", "gateway.flow.wires[2]", "Pick"),
        ("[detector]", "[detector", "line", "]"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_remedy(tmp_path, old, new, key, remedy):
    with pytest.raises(InputError) as caught:
        checked(tmp_path, old, new)
    file, _, rest = str(caught.value).partition(": ")
    assert file == str(tmp_path / "fleet.toml")
    assert key in rest
    assert remedy in rest.partition(key)[2]
    assert caught.value.remedy


def test_the_starter_shows_the_true_defaults(tmp_path):
    spec = checked(tmp_path).spec
    least = schema.FleetFile(version=1, name="least", nodes=spec.nodes)
    for section in ("router", "detector", "agent", "brokers"):
        assert getattr(spec, section) == getattr(least, section)
    assert tomllib.loads(starter_text())["detector"].keys() == schema.Detector.model_fields.keys()


def test_any_folder_name_gives_a_sound_fleet_name():
    assert tomllib.loads(starter_text('Сеть "north" #2'))["name"] == "north-2"
    assert tomllib.loads(starter_text("Сеть"))["name"] == "fleet"


def test_leaders_are_the_nearest_unless_named(tmp_path):
    fleet = checked(tmp_path, "lat = 42.47", 'lat = 42.47\nleaders = ["bridge"]')
    assert fleet.leaders_of("ridge") == ("bridge",)
    assert fleet.leaders_of("bridge") == ("school", "quarry", "farm")


@pytest.mark.parametrize(
    "places",
    [
        [(35, -117)],
        [(-17, 179.9), (-17.2, -179.8), (-16.8, 179.7)],
        [(89.9, 0), (89.8, 120), (89.7, -120)],
        [(60, 10), (-30, 20), (10, 100), (0, -70)],
    ],
)
def test_the_default_zones_hold_any_network(places):
    fleet = default_fleet([Station(str(i), *place) for i, place in enumerate(places)])
    assert build.compile_zones(fleet).labels == ("core", "region")
    assert all("region" in fleet.zones_of(name) for name in fleet.spec.nodes)
