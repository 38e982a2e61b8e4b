"""From a log to samples: the groups, the moment, the costs, and what a verdict needs."""

from evostats.samples.layout import Samples
from evostats.samples.options import SampleOptions
from evostats.samples.resolve import resolve

__all__ = ["SampleOptions", "Samples", "resolve"]
