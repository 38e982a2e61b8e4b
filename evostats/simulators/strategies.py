"""The public names for playing prisoner's-dilemma strategies against each other."""

from evostats.simulators.systems.prisoners_dilemma.strategies import STRATEGIES, round_robin

__all__ = ["STRATEGIES", "round_robin"]
