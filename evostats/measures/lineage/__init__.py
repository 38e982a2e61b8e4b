"""Why a run went as it did: measures of who descends from whom, one run at a time."""
