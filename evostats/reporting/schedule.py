"""Making a report on two cores: other processes draw the curves while this one runs the tests."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from evostats.reporting.garbage import collecting_rarely
from evostats.reporting.parts import Figure
from evostats.reporting.rendering import Block, rendered
from evostats.reporting.sections import curves_of, sections_of
from evostats.reporting.study import Study
from evostats.simulators.workers import run_all
from evostats.tracking import track

# Fewer panels are drawn sooner than another process starts.
_LEAST_PANELS = 10
# Each process takes some 300 MB.
_MOST_CORES = 3
_WHAT = "Writing the report"


def blocks_of(study: Study, with_pdf: bool) -> dict[str, list[Block]]:
    """Analyse a study, and finish the parts of each section."""
    finish = functools.partial(rendered, groups=study.groups, with_pdf=with_pdf)
    ahead = [part for part in curves_of(study) if isinstance(part, Figure) and part.portable_panels]
    if sum(figure.portable_panels for figure in ahead) < _LEAST_PANELS or _has_own_style():
        ahead = []
    elsewhere = [figure.name for figure in ahead]

    def the_rest() -> list[tuple[str, Any]]:
        parts = [(section.title, part) for section in sections_of(study) for part in section.parts]
        return [
            (
                title,
                part.name if isinstance(part, Figure) and part.name in elsewhere else finish(part),
            )
            for title, part in (parts if ahead else track(parts, _WHAT))  # one bar is enough
        ]

    # The first job is always this process's own, so the log itself is never sent.
    jobs: list[Callable[[], Any]] = [
        the_rest,
        *(functools.partial(finish, figure) for figure in ahead),
    ]
    outline, *drawn = run_all(jobs, None, _WHAT, start_up=_load_libraries, most_cores=_MOST_CORES)
    drawings = dict(zip(elsewhere, drawn, strict=True))
    blocks: dict[str, list[Block]] = {}
    for title, finished in outline:
        blocks.setdefault(title, []).extend(
            drawings[finished] if isinstance(finished, str) else finished
        )
    return blocks


def _has_own_style() -> bool:
    """Tell whether Matplotlib's settings were changed, which a new process would not know."""
    if "matplotlib" not in sys.modules:
        return False
    from matplotlib import rcParams, rcParamsOrig

    return any(rcParams[key] != rcParamsOrig[key] for key in rcParams if "backend" not in key)


@collecting_rarely()
def _load_libraries() -> None:
    """Get ready to draw, so that a process claims no figure that the first would finish sooner."""
    import evostats.kernels.curves
    import evostats.present.plots.paper  # noqa: F401
