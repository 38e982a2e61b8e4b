"""MicroAnts, and the world that they live in."""
