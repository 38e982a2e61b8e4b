"""Time `aggregate` and rliable back to back: `python -m tests.benchmarks.beside_rliable PYTHON`.

rliable needs an older pandas, so PYTHON is the interpreter of an environment of its own.
"""

import json
import subprocess
import sys

import numpy as np

from tests.benchmarks.harness import best_time, close
from tests.logs import suite

RESAMPLES = 10_000
PEER = """
import json, sys, time
import numpy as np
from rliable import library, metrics

values, resamples = json.load(sys.stdin)
scores = {name: np.array(own).T for name, own in enumerate(values)}
start = time.perf_counter()
found, _ = library.get_interval_estimates(
    scores, lambda own: np.array([metrics.aggregate_iqm(own)]), reps=resamples
)
json.dump([[own.item() for own in found.values()], time.perf_counter() - start], sys.stdout)
"""

values = np.random.default_rng(0).random((8, 24, 30))
evo = suite(values, "max").evo
ours, our_time = best_time(lambda: evo.aggregate(scale="raw", resamples=RESAMPLES))
given = json.dumps([values.tolist(), RESAMPLES])
estimates, peer_time = json.loads(
    subprocess.check_output([sys.argv[1], "-c", PEER], input=given, text=True)
)
close(ours.estimate, estimates)
print(f"evostats {our_time:.3f} s, rliable {peer_time:.1f} s: {peer_time / our_time:.0f}x")
