"""Inference: one file for each test, with its statistic on plain arrays and its kind."""

from evostats.inference.pairwise import pairs_of
from evostats.inference.running import run_test

__all__ = ["pairs_of", "run_test"]
