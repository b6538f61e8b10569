"""A figure as SVG to put inside a page."""

import re
import zlib
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib.figure import Figure

from truthcast.report.style import PAGE_COLOURS, rendered

_LINK = "{http://www.w3.org/1999/xlink}href"
_LEFT_TO_THE_PAGE = ("font-family", "white-space")


def inline_svg(figure: Figure, description: str) -> Markup:
    """It fills its container's width and uses the page's fonts and colours. `description` is for screen readers.

    It holds no CSS, so a page that forbids inline styles can show it, and its ids differ from other charts'.
    """
    source = rendered(figure, "svg")
    root, prefix = ElementTree.fromstring(source), f"c{zlib.crc32(description.encode() + source):x}"
    for element in root.iter():
        element[:] = [child for child in element if not child.tag.endswith(("}metadata", "}style"))]
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = _attributes(element.attrib, prefix)
        element.tail = None
    root.attrib = {"class": "chart", "viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    root.set("stroke-linejoin", "round")
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _attributes(given: dict[str, str], prefix: str) -> dict[str, str]:
    styles = dict(re.findall(r"([\w-]+): ([^;]+)", given.pop("style", "")))
    attributes = given | {name: value for name, value in styles.items() if name not in _LEFT_TO_THE_PAGE}
    if _LINK in attributes:
        attributes["href"] = attributes.pop(_LINK)
    for name in attributes.keys() & {"href", "clip-path"}:
        attributes[name] = attributes[name].replace("#", f"#{prefix}")
    for name in attributes.keys() & {"fill", "stroke"}:
        if variable := PAGE_COLOURS.get(attributes[name]):
            attributes[name] = f"var(--{variable},{attributes[name]})"
    if "id" in attributes:
        attributes["id"] = prefix + attributes["id"]
    if "d" in attributes:
        attributes["d"] = " ".join(re.sub(r"(\.\d\d)\d+", r"\1", attributes["d"]).split())
    return attributes
