"""Making a report on several cores: copies of this process draw the curves while it runs tests.

A new process would take as long to import its libraries as the drawing takes, so these are forked.
"""

import contextlib
import functools
import multiprocessing
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import TypeAlias

from evostats.kernels.threads import cores
from evostats.reporting.parts import Figure, Part
from evostats.reporting.rendering import Block, rendered
from evostats.reporting.sections import curves_of, sections_of
from evostats.reporting.study import Study
from evostats.tracking import track

_Finish: TypeAlias = Callable[[Part], list[Block]]

_MOST_COPIES = 2
# Fewer figures are not worth a process.
_LEAST_FIGURES = 2
# In a copy, what it may be asked to draw. It inherits these, so no data are sent.
_JOBS: dict[str, Callable[[], list[Block]]] = {}


def blocks_of(study: Study, with_pdf: bool) -> dict[str, list[Block]]:
    """Analyse a study, and finish the parts of each section."""
    finish = functools.partial(rendered, groups=study.groups, with_pdf=with_pdf)
    ahead = [part for part in curves_of(study) if isinstance(part, Figure) and part.in_memory]
    with _drawing(ahead, finish) as futures:
        parts = [(section.title, part) for section in sections_of(study) for part in section.parts]
        given = [futures.get(x.name) if isinstance(x, Figure) else None for _, x in parts]
        # Its own parts first, and then from the far end those figures that no copy has begun.
        order = [i for i, future in enumerate(given) if future is None]
        order += [i for i in reversed(range(len(parts))) if given[i] is not None]
        finished = {}
        for i in track(order, "Writing the report"):
            future = given[i]
            if future is None or future.cancel():
                finished[i] = finish(parts[i][1])
            else:
                finished[i] = future.result()
    blocks: dict[str, list[Block]] = {}
    for i, (title, _) in enumerate(parts):
        blocks.setdefault(title, []).extend(finished[i])
    return blocks


@contextlib.contextmanager
def _drawing(figures: list[Figure], finish: _Finish) -> Iterator[dict[str, Future[list[Block]]]]:
    """Begin the figures in copies of this process, where that is safe and worth it."""
    copies = min(cores() - 1, _MOST_COPIES)
    if not (copies and len(figures) >= _LEAST_FIGURES and _may_fork()):
        yield {}
        return
    jobs = {figure.name: functools.partial(finish, figure) for figure in figures}
    pool = ProcessPoolExecutor(copies, multiprocessing.get_context("fork"), _JOBS.update, (jobs,))
    try:
        with warnings.catch_warnings():  # Python counts idle threads too, such as those of BLAS
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            futures = {name: pool.submit(_draw, name) for name in jobs}
        yield futures
    finally:
        pool.shutdown(cancel_futures=True)


def _draw(name: str) -> list[Block]:
    return _JOBS[name]()


def _may_fork() -> bool:
    """Tell whether no thread could hold a lock that a copy would wait on for ever.

    The kernels' threads are idle between calls, and the progress bars' takes only their own lock.
    A notebook, a server and Dask all have others.
    """
    from tqdm import TMonitor

    others = [thread for thread in threading.enumerate() if thread != threading.current_thread()]
    idle = all(x.name.startswith("evostats") or isinstance(x, TMonitor) for x in others)
    return idle and sys.platform == "linux" and not multiprocessing.current_process().daemon
