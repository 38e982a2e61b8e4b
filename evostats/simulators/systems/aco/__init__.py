"""Ant colony optimisation, and the tours that it searches."""
