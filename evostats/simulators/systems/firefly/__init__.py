"""The firefly algorithm, and its compiled moves."""
