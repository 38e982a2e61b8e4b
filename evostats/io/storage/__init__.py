"""Logs and results in netCDF and Zarr."""

from evostats.io.storage.files import chunk_lengths, open_stored, recognises, replacing, save

__all__ = ["chunk_lengths", "open_stored", "recognises", "replacing", "save"]
