"""Putting a report's finished parts into one HTML file."""

import base64
import hashlib
from importlib.resources import files

from evostats.reporting.rendering import Block, Drawing, Sheet


def page(sections: dict[str, list[Block]], title: str, groups: list[str]) -> str:
    """Fill the template. Its script is the only one that the page's policy lets run."""
    import jinja2

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    templates.filters["data"] = _as_address
    templates.tests["drawing"] = lambda block: isinstance(block, Drawing)
    templates.tests["sheet"] = lambda block: isinstance(block, Sheet)
    script = files(__package__).joinpath("page.js").read_text("utf-8")
    return templates.get_template("page.html").render(
        title=title,
        sections=sections,
        groups=groups,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _as_address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
