"""Runs whose result is a set of points: a front of several objectives, or an archive."""
