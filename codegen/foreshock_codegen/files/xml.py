"""XML without entities or namespaces."""

from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from foreshock_codegen.errors import InputError
from foreshock_codegen.files.text import FilePath


def parse_xml(text: str, file: FilePath | None = None) -> Element:
    """The root, with every tag and attribute under its local name."""
    try:
        root: Element = fromstring(text.lstrip())
    except ParseError as error:
        line, column = error.position
        line += text[: len(text) - len(text.lstrip())].count("\n")
        raise InputError(
            f"not valid XML ({str(error).partition(':')[0]})",
            file=file,
            place=f"line {line}, column {column + 1}",
            remedy="Close every tag and write & as &amp;, or export it again.",
        ) from None
    except DefusedXmlException:
        problem = "declares XML entities, which can expand without limit or read other files"
        raise InputError(problem, file=file, remedy="Remove the <!DOCTYPE> part.") from None
    for element in root.iter():
        element.tag = _local(element.tag)
        element.attrib = {_local(name): value for name, value in element.attrib.items()}
    return root


def _local(name: str) -> str:
    return name.rpartition("}")[2]
