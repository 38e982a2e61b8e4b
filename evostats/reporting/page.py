"""Rendering a report's sections as one HTML file, and exporting its figures and tables."""

import base64
import io
from pathlib import Path
from typing import Any

from evostats.io.storage import replacing
from evostats.present.tables import table
from evostats.reporting.parts import Figure, Part, Section, Table, Text
from evostats.tracking import track

_FOLDED_ROWS, _MOST_ROWS, _MOST_VECTOR_PANELS = 20, 3000, 6


def write(sections: list[Section], title: str, path: Path, export: Path | None) -> None:
    """Draw everything, and then put the page in place."""
    import jinja2

    jobs = [(section.title, part) for section in sections for part in section.parts]
    blocks: dict[str, list[dict[str, Any]]] = {section.title: [] for section in sections}
    for heading, part in track(jobs, "Writing the report"):
        blocks[heading].append(_block(part, export))
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("page.html").render(title=title, sections=blocks)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def _block(part: Part, export: Path | None) -> dict[str, Any]:
    if isinstance(part, Text):
        return {"lines": part.text.split("\n"), "style": part.style}
    try:
        return _table(part, export) if isinstance(part, Table) else _figure(part, export)
    except (ValueError, MemoryError) as error:
        return _block(Text(f"Not shown ({part.name}): {error}", "caveat"), export)


def _table(part: Table, export: Path | None) -> dict[str, Any]:
    if export is not None:
        (export / f"{part.name}.csv").write_text(table(part.result, "csv"), "utf-8-sig", newline="")
        latex = table(part.result, "latex", label=f"tab:{part.name}")
        (export / f"{part.name}.tex").write_text(latex, "utf-8")
    html = table(part.result, "html", caption=part.caption)
    if (rows := html.count("<tr>") - 1) > _MOST_ROWS:
        raise ValueError(f"The table has {rows:,} rows. An export holds it.")
    folded = rows > _FOLDED_ROWS and part.folds
    return {"table": html, "name": part.name, "rows": rows, "folded": folded}


def _figure(part: Figure, export: Path | None) -> dict[str, Any]:
    import matplotlib.figure

    figure, image = matplotlib.figure.Figure(), io.BytesIO()
    part.draw(ax=figure)
    # As vectors, many panels would take megabytes.
    vector = len(figure.axes) <= _MOST_VECTOR_PANELS
    figure.savefig(image, format="svg" if vector else "png", dpi=130)
    if export is not None:
        figure.set_layout_engine("none")  # it is laid out already
        figure.savefig(export / f"{part.name}.pdf", dpi=300)
    kind, data = "svg+xml" if vector else "png", base64.b64encode(image.getvalue()).decode()
    width = round(100 * figure.get_figwidth())
    return {"image": f"data:image/{kind};base64,{data}", "caption": part.caption, "width": width}
