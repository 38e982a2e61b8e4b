"""Searching for the parameters with which an algorithm does best."""
