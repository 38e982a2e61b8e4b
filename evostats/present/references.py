"""What a result's indicator was measured against, in words."""

import numpy as np

from evostats.log.names import Log, named_dataset
from evostats.measures.fronts.problems import stated_references
from evostats.present.wording import series, slice_name
from evostats.results.kinds import is_test
from evostats.results.records import record_array

_MOST_STATED = 60


def reference_words(data: Log) -> str:
    """State the references of a test's result, or of a measure; "" where it has none."""
    stated = record_array(data, "references")
    if stated is None and not is_test(data):
        data = named_dataset(data)
        found = (stated_references(data, values.attrs) for values in data.values())
        stated = next((each for each in found if each is not None), None)
    if stated is None:
        return ""
    places: dict[str, list[str]] = {}
    labels = {dim: stated[dim].values.tolist() for dim in stated.dims}
    for index in np.ndindex(stated.shape):
        at = {dim: labels[dim][i] for dim, i in zip(stated.dims, index, strict=True)}
        if isinstance(text := stated.values[index], str) and text:
            places.setdefault(str(text), []).append(slice_name(at))
    if len(places) < 2:
        return "".join(f"Reference: {text}." for text in places)
    parts = [f"for {series(names, _MOST_STATED)}, {text}" for text, names in places.items()]
    if len(parts) > _MOST_STATED:
        parts[_MOST_STATED:] = [f"and {len(parts) - _MOST_STATED:,} more"]
    return f"References: {'; '.join(parts)}."
