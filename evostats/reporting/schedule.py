"""Making a report on several cores: copies of this process draw the curves while it runs tests.

A new process would take as long to import its libraries as the drawing takes, so these are forked.
"""

import contextlib
import functools
import multiprocessing
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import TypeAlias

from evostats.kernels.threads import cores
from evostats.reporting.parts import Figure, Part
from evostats.reporting.rendering import Block, rendered
from evostats.reporting.sections import curves_of, sections_of
from evostats.reporting.study import Study
from evostats.tracking import track

_Finish: TypeAlias = Callable[[Part], list[Block]]

_MOST_COPIES, _MOST_BYTES_SENT = 2, 2**26
# Fewer figures are not worth a process.
_LEAST_FIGURES = 2
# In a copy, what it may be asked to draw. It inherits these, so no data are sent.
_JOBS: dict[str, Callable[[], list[Block]]] = {}


def blocks_of(study: Study, with_pdf: bool) -> dict[str, list[Block]]:
    """Analyse a study, and finish the parts of each section."""
    finish = functools.partial(rendered, groups=study.groups, with_pdf=with_pdf)
    inherited = {x.name: functools.partial(finish, x) for x in _in_memory(curves_of(study))}
    with _copies(inherited) as pool:
        begun: dict[str, Future[list[Block]]] = {}
        if pool:
            with contextlib.suppress(BrokenExecutor):
                begun = {name: pool.submit(_draw, name) for name in inherited}
        sections = sections_of(study)
        parts = [part for section in sections for part in section.parts]
        if pool and sum(outcome.log.nbytes for outcome in study.outcomes) <= _MOST_BYTES_SENT:
            with contextlib.suppress(BrokenExecutor):
                for figure in _in_memory(parts):
                    begun[figure.name] = begun.get(figure.name) or pool.submit(finish, figure)
        finished = iter(_finished(parts, begun, finish))
    return {
        section.title: [block for _ in section.parts for block in next(finished)]
        for section in sections
    }


def _in_memory(parts: list[Part]) -> list[Figure]:
    return [part for part in parts if isinstance(part, Figure) and part.in_memory]


def _finished(
    parts: list[Part], begun: dict[str, Future[list[Block]]], finish: _Finish
) -> list[list[Block]]:
    """Finish this process's own parts, and then whatever no copy has begun, or has failed at."""
    futures = [begun.get(part.name) if isinstance(part, Figure) else None for part in parts]
    own = [i for i, future in enumerate(futures) if future is None]
    given = [i for i, future in enumerate(futures) if future is not None]
    blocks: list[list[Block]] = [[] for _ in parts]
    for i in track([*own, *reversed(given)], "Writing the report"):
        future = futures[i]
        if future is None or future.cancel() or future.exception():
            blocks[i] = finish(parts[i])
        else:
            blocks[i] = future.result()
    return blocks


@contextlib.contextmanager
def _copies(jobs: Mapping[str, Callable[[], list[Block]]]) -> Iterator[Executor | None]:
    """Fork copies of this process that know the jobs, where that is safe and worth it."""
    count = min(cores() - 1, _MOST_COPIES)
    if not (count and len(jobs) >= _LEAST_FIGURES and _may_fork()):
        yield None
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _JOBS.update, (jobs,))
    try:
        with warnings.catch_warnings():  # Python counts idle threads too, such as those of BLAS
            warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
            pool.submit(int)  # the first job makes it fork
        yield pool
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
