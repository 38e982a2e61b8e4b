"""Times evostats beside a peer in the same run, and checks that their answers agree."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Case:
    call: str
    input: str
    baseline: str
    ours: Callable[[], object]
    peer: Callable[[], object]
    # Takes both results, and raises AssertionError where they disagree.
    agree: Callable[[object, object], None]
    # None where there is no goal, as for a small call beside bare arrays.
    goal: float | None = 2.0
    # A slow peer may do one part in `peer_scale` of the job; its time is multiplied up.
    peer_scale: float = 1.0


def best_time(function, seconds=0.3):
    """Return the result and the best of up to 15 calls. A first call only warms up, unless slow."""
    start = time.perf_counter()
    result = function()
    times = [time.perf_counter() - start]
    deadline = time.perf_counter() + seconds
    while len(times) < 2 or (len(times) < 16 and time.perf_counter() < deadline):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return result, min(times)


def row(case):
    ours, our_time = best_time(case.ours)
    peer, peer_time = best_time(case.peer)
    case.agree(ours, peer)
    if our_time + peer_time < 3:  # a second turn each, in case the machine's speed has drifted
        our_time = min(our_time, best_time(case.ours)[1])
        peer_time = min(peer_time, best_time(case.peer)[1])
    peer_time *= case.peer_scale
    ratio = peer_time / our_time
    cells = [
        case.call,
        case.input,
        case.baseline + (f" (1/{case.peer_scale:g} timed)" if case.peer_scale != 1 else ""),
        f"{our_time * 1e3:,.1f}",
        f"{peer_time * 1e3:,.1f}",
        f"{ratio:,.2f}x" if ratio < 10 else f"{ratio:,.0f}x",
        ""
        if case.goal is None
        else f"{case.goal:.3g}x" + ("" if ratio >= case.goal else ", short"),
    ]
    return "| " + " | ".join(cells) + " |"


def close(ours, peer, rtol=1e-9):
    np.testing.assert_allclose(ours, peer, rtol=rtol, atol=1e-12)
