"""Genetic programming for symbolic regression, and its expression trees."""
