"""The papers' evolutionary systems, each a function of keywords that returns a log."""

from collections.abc import Callable

import xarray as xr

from evostats.simulators.sweep import sweep
from evostats.simulators.systems.aco.colony import aco
from evostats.simulators.systems.biomorphs.breeding import biomorphs
from evostats.simulators.systems.biomorphs.drawing import draw_biomorph, draw_lineage
from evostats.simulators.systems.es import es
from evostats.simulators.systems.firefly.swarm import firefly
from evostats.simulators.systems.microants.colony import microants
from evostats.simulators.systems.neutral_drift import neutral_drift
from evostats.simulators.systems.prisoners_dilemma.evolution import prisoners_dilemma
from evostats.simulators.systems.pso import pso
from evostats.simulators.systems.reproductive_plan import reproductive_plan
from evostats.simulators.systems.sga import sga
from evostats.simulators.systems.symbolic_regression.evolution import symbolic_regression
from evostats.simulators.systems.symbolic_regression.expressions import predict
from evostats.simulators.tuning.search import tune

SIMULATORS: dict[str, Callable[..., xr.Dataset]] = {
    "sga": sga,
    "microants": microants,
    "biomorphs": biomorphs,
    "aco": aco,
    "symbolic_regression": symbolic_regression,
    "neutral_drift": neutral_drift,
    "reproductive_plan": reproductive_plan,
    "firefly": firefly,
    "pso": pso,
    "es": es,
    "prisoners_dilemma": prisoners_dilemma,
}

__all__ = [
    "SIMULATORS",
    "aco",
    "biomorphs",
    "draw_biomorph",
    "draw_lineage",
    "es",
    "firefly",
    "microants",
    "neutral_drift",
    "predict",
    "prisoners_dilemma",
    "pso",
    "reproductive_plan",
    "sga",
    "sweep",
    "symbolic_regression",
    "tune",
]
