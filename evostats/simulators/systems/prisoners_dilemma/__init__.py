"""The iterated prisoner's dilemma: strategies, matches, competitions and their evolution."""
