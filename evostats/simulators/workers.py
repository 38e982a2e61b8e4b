"""Running independent jobs on all cores, or on an executor, with a progress bar."""

import contextlib
import multiprocessing
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, as_completed, wait
from typing import Any, TypeVar

from evostats.kernels.threads import cores
from evostats.tracking import track

_T = TypeVar("_T")

# Seconds of work after which starting other processes is likely to pay.
PATIENCE = 1.0


def run_all(jobs: Sequence[Callable[[], _T]], executor: Executor | None, what: str) -> list[_T]:
    """Return the jobs' results in the jobs' order. The first error stops the rest."""
    if hasattr(executor, "get_executor"):  # a Dask client, whose own futures are of another kind
        executor = executor.get_executor()  # type: ignore[union-attr]
    if executor is not None and not hasattr(executor, "submit"):
        raise ValueError(f"executor={executor!r} must be an executor, as ThreadPoolExecutor(4).")
    finished = _locally(jobs) if executor is None else _on(executor, jobs)
    with contextlib.closing(finished):
        results = dict(track(finished, what, len(jobs)))
    return [results[i] for i in range(len(jobs))]


def _on(executor: Executor, jobs: Sequence[Callable[[], _T]]) -> Generator[tuple[int, _T]]:
    import joblib

    # Wrapped, a lambda reaches even the standard library's process pool.
    wrapped = map(joblib.wrap_non_picklable_objects, jobs)
    futures = {executor.submit(job): i for i, job in enumerate(wrapped)}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()


def _locally(jobs: Sequence[Callable[[], _T]]) -> Generator[tuple[int, _T]]:
    """Work in this process, and let one process per spare core join in once that takes long.

    Threads would wait on each other in simulators written in Python. Loky's processes, unlike the
    standard library's, take lambdas and do not run the calling script again.
    """
    unclaimed = iter(range(len(jobs)))
    returned: queue.SimpleQueue[tuple[int, Callable[[], _T]]] = queue.SimpleQueue()
    over: Future[Any] = Future()

    def succeeds(future: "Future[Any]") -> bool:
        wait([future, over], return_when=FIRST_COMPLETED)
        return not over.done() and future.exception() is None

    def delegate() -> None:
        if wait([over], PATIENCE).done:
            return
        from joblib.externals import loky

        worker = loky.ProcessPoolExecutor(1)
        try:
            if not succeeds(worker.submit(_start_up)):
                return
            for i in unclaimed:
                # The caller redoes a job that fails here, for want of pickling perhaps, so that
                # the outcome never depends on who claimed it.
                outcome = jobs[i]
                try:
                    if not succeeds(future := worker.submit(jobs[i])):
                        return
                    outcome = future.result
                finally:
                    returned.put((i, outcome))
        finally:
            worker.shutdown(kill_workers=True)

    # A daemon, such as a worker of another pool, may not have children.
    spare = 0 if multiprocessing.current_process().daemon else min(cores(), len(jobs)) - 1
    delegates = [threading.Thread(target=delegate) for _ in range(spare)]
    try:
        for thread in delegates:
            thread.start()
        for _ in jobs:
            own = next(unclaimed, None) if returned.empty() else None
            i, outcome = returned.get() if own is None else (own, jobs[own])
            yield i, outcome()
    finally:
        over.set_result(None)
        for thread in filter(threading.Thread.is_alive, delegates):
            thread.join()


def _start_up() -> None:
    """Do nothing. To find this function, a new process imports the package."""
