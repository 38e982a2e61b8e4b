"""The file formats of the field, one module each."""

from evostats.io.formats.deap import from_logbook, is_logbook
from evostats.io.formats.registry import FORMATS, Format, register_format

__all__ = ["FORMATS", "Format", "from_logbook", "is_logbook", "register_format"]
