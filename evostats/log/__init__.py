"""The data model: building a log, who is alive in it, and what its variables mean."""
