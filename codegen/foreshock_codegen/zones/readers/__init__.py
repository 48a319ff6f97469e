"""Models from files. A reader is imported only when its format is met."""

from importlib import import_module
from os import PathLike
from pathlib import Path

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.wording import listed
from foreshock_codegen.zones.model import Model
from foreshock_codegen.zones.readers.features import model_of
from foreshock_codegen.zones.readers.places import located

_MODEL_READERS = {".py": "script", ".toml": "tables"}
_LAYER_READERS = {
    ".geojson": "geojson",
    ".json": "geojson",
    ".kml": "kml",
    ".csv": "wkt",
    ".tsv": "wkt",
    ".shp": "shp",
    ".kmz": "archive",
    ".zip": "archive",
}


def load_model(
    path: str | PathLike[str], label: str | None = None, *, buffer_m: float = 0.0
) -> Model:
    """The zones of a file, labelled by the property `label`: by default `name`, or else the index.

    `buffer_m` grows every feature, and gives points and lines an area. A .py file is run.
    """
    file = Path(path)
    suffix = file.suffix.lower()
    readers = _LAYER_READERS | _MODEL_READERS
    with located(file):
        if suffix not in readers:
            remedy = f"Give a file that ends in {listed(readers, 'or')}."
            raise InputError("is no kind of zones file", remedy=remedy)
        read = import_module(f"{__name__}.{readers[suffix]}").read
        if suffix in _LAYER_READERS:
            return model_of(read(file), file, label, buffer_m)
        if label is not None or buffer_m:
            raise InputError(
                "sets its own labels and shapes", remedy="Leave out the label and the buffer."
            )
        model: Model = read(file)
        return model
