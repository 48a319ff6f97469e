"""Fills in a report's template, which extends `page.html.j2`."""

from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from foreshock.clock import iso_time


def write_page(file: Path, package: str, template: str, /, **values: object) -> None:
    """The template is in the `templates` folder of `package`. Every value is escaped."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("foreshock.drawing")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["iso"] = iso_time
    templates.globals["figure"] = _figure
    page = templates.get_template(template).render(values)
    file.write_text(page, encoding="utf-8", errors="replace")


def _figure(value: float | None, pattern: str, scale: float = 1) -> str:
    return "\N{EN DASH}" if value is None else pattern % (value * scale)
