"""HTML as one flat string, in which a template's tags can be found however they were typed."""

import re
from collections.abc import Collection
from html.parser import HTMLParser

# Control characters, taken out of the page first, mark the structure: OPEN name, then
# ATTRIBUTE name=value ATTRIBUTE_END for each attribute in alphabetical order, then CLOSE.
OPEN, ATTRIBUTE, ATTRIBUTE_END, CLOSE = MARKS = "\x01\x02\x03\x04"

_UNMARK = dict.fromkeys(map(ord, MARKS))
_INLINE = frozenset("a abbr b code em font i mark small span strong sub sup time u".split())  # noqa: SIM905
_EMPTY = frozenset("area base br col embed hr img input link meta source wbr".split())  # noqa: SIM905
_HIDDEN = ("script", "style")
_MAX_DEPTH = 200
# A start tag ends these elements, if they are open within the nearest of those.
_IMPLIED_ENDS = {
    "td": (("td", "th"), ("tr", "table")),
    "th": (("td", "th"), ("tr", "table")),
    "tr": (("tr",), ("table",)),
    "li": (("li",), ("ul", "ol")),
    "dt": (("dt", "dd"), ("dl",)),
    "dd": (("dt", "dd"), ("dl",)),
    "option": (("option",), ("select",)),
    "p": (("p",), ("div", "td", "li")),
}


def flatten_page(html: str, tags: Collection[str]) -> str:
    """Only these tags are kept, with the end tags that HTML lets a page leave out."""
    return _Page(tags).flatten(html)


def flatten_template(html: str) -> str:
    return _Flattener().flatten(html)


class _Flattener(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []

    def flatten(self, html: str) -> str:
        self.feed(html)
        self.close()
        return re.sub(r"\s+", " ", "".join(self._parts))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = (
            ATTRIBUTE + f"{name}={value or ''}".translate(_UNMARK) + ATTRIBUTE_END
            for name, value in sorted(dict(attrs).items())
        )
        self._parts += [OPEN, tag, *attributes, CLOSE]

    def handle_endtag(self, tag: str) -> None:
        if tag not in _EMPTY:
            self._parts += [OPEN, "/", tag, CLOSE]

    def handle_data(self, data: str) -> None:
        self._parts.append(data.translate(_UNMARK))


class _Page(_Flattener):
    def __init__(self, tags: Collection[str]) -> None:
        super().__init__()
        self._kept = tags
        self._open: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        ended, within = _IMPLIED_ENDS.get(tag, ((), ()))
        nearest = next((name for name in reversed(self._open) if name in ended + within), None)
        if nearest and nearest in ended:
            self.handle_endtag(nearest)
        if tag not in _EMPTY and len(self._open) < _MAX_DEPTH:
            self._open.append(tag)
        if tag in self._kept:
            super().handle_starttag(tag, attrs)
        elif tag not in _INLINE:
            self._parts.append(" ")

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while closed != tag and tag in self._open:
            closed = self._open.pop()
            if closed in self._kept:
                super().handle_endtag(closed)
            elif closed not in _INLINE:
                self._parts.append(" ")

    def handle_data(self, data: str) -> None:
        if not self._open or self._open[-1] not in _HIDDEN:
            super().handle_data(data)
