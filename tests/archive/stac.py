import json

from foreshock.archive.catalogue import read_catalogue
from foreshock.archive.index import Index
from foreshock.archive.items import Entry, parse_item


def item(name, west=10.0, south=10.0, east=10.1, north=10.1, **properties):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {
        "type": "Feature",
        "stac_version": "1.0.0",
        "id": name,
        "geometry": {"type": "Polygon", "coordinates": [ring]},
        "properties": {"datetime": "2020-01-02T00:00:00Z"} | properties,
    }


def items_of(index):
    return [entry.item for entry in index.search(limit=10_000).entries]


def index_of(features):
    index = Index()
    index.put(Entry(parse_item(each, ""), each, "test") for each in features)
    return index


def catalogue_of(folder, document):
    path = folder / "items.json"
    path.write_text(json.dumps(document))
    return read_catalogue(path)
