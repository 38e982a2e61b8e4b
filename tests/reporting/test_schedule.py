"""It makes no difference to the page which process draws a figure."""

import base64
import re
import subprocess
import sys

import pytest

# The test's own process has threads, and so would never fork.
SCRIPT = """
import os, threading, matplotlib, numpy as np, evostats
from evostats.reporting import rendering, schedule

def signed(part, **options):
    if dies and os.getpid() != first:
        os._exit(1)
    if getattr(part, "name", "") == "convergence":
        print("here" if os.getpid() == first else "copy", flush=True)
    return rendering.rendered(part, **options)

dies, first, schedule.rendered, schedule.cores = False, os.getpid(), signed, lambda: 2
matplotlib.rcParams["axes.facecolor"] = "#123456"
curves = np.random.default_rng(0).random((2, 5, 4))
logs = [evostats.from_arrays(x, sense="min", evaluations=[1, 2, 3, 4]) for x in curves]
log = evostats.combine(dict(zip("AB", logs))).assign_coords(optimum=0.0)
log.evo.report("forked.html")
dies = True
log.evo.report("mended.html")
threading.Thread(target=threading.Event().wait, daemon=True).start()
log.evo.report("alone.html")
"""


def contents(path):
    page = path.read_text("utf-8")
    drawings = b"".join(map(base64.b64decode, re.findall('svg.xml;base64,([^"]*)', page)))
    return re.sub('svg.xml;base64,[^"]*', "", page), re.findall(rb' d="[^"]*"|#123456', drawings)


@pytest.mark.skipif(sys.platform != "linux", reason="forks only on Linux")
def test_a_copy_draws_the_same_and_a_thread_prevents_the_fork(tmp_path):
    command = [sys.executable, "-c", SCRIPT]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.stdout.split() == ["copy", "here", "here"], done.stderr
    forked = contents(tmp_path / "forked.html")
    assert forked == contents(tmp_path / "alone.html") == contents(tmp_path / "mended.html")
    assert b"#123456" in forked[1]
