"""Reading logs from files and tables, and storing them."""

from evostats.io.inspection import Plan, inspect
from evostats.io.read import read
from evostats.io.storage import save
from evostats.io.tables.frames import from_dataframe
from evostats.io.tidy import to_dataframe

__all__ = ["Plan", "from_dataframe", "inspect", "read", "save", "to_dataframe"]
