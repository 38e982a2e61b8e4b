"""Noting each child's parents and operator while a simulator breeds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evostats.log.lineage import NO_PARENT
from evostats.log.names import AXES
from evostats.simulators.logs import require_room

# An operator's code is 1 for a mutation, plus 2 for a crossover. A founder has none.
_OPERATORS = np.array(["copy", "mutation", "crossover", "both", ""])
MUTATION, CROSSOVER, FOUNDED = 1, 2, 4


def lineage(
    ids: NDArray[Any], parents: NDArray[Any], codes: Any, alive: NDArray[np.bool_] | None = None
) -> dict[str, Any]:
    """Return the variables of a lineage for `build_log`, padded where nobody is alive."""
    if alive is not None:
        ids, parents = np.where(alive, ids, np.nan), np.where(alive[..., None], parents, np.nan)
        codes = np.where(alive, codes, FOUNDED)
    names = _OPERATORS[codes]
    return {"individual_id": ids, "parent_id": ((*AXES, "parent"), parents), "operator": names}


class Generations:
    """The pedigree of runs in which every generation is newly born. At first all are founders."""

    def __init__(self, most_parents: int, **sizes: int) -> None:
        # The room for all of it is asked for once, since asking takes time.
        require_room(4 * (1 + most_parents) + 1 + _OPERATORS.itemsize, **sizes)
        shape = tuple(map(int, sizes.values()))
        self._parents = np.full((*shape, most_parents), NO_PARENT, np.int32)
        self._codes = np.full(shape, FOUNDED, np.uint8)

    def note(
        self,
        generation: int,
        mothers: NDArray[Any],
        fathers: NDArray[Any] | None = None,
        crossed: Any = False,
        mutated: Any = False,
        run: int | slice = slice(None),
    ) -> None:
        """Note the first children of a generation, by their parents' places in the one before."""
        children = run, generation, slice(mothers.shape[-1])
        first = (generation - 1) * self._codes.shape[-1]
        self._parents[(*children, 0)] = first + mothers
        if fathers is not None:
            self._parents[(*children, 1)] = np.where(crossed, first + fathers, NO_PARENT)
        self._codes[children] = MUTATION * mutated + CROSSOVER * crossed

    def variables(self) -> dict[str, Any]:
        """Return the variables of the lineage, for `build_log`."""
        shape = self._codes.shape
        ids = np.full(shape, np.arange(shape[1] * shape[2]).reshape(shape[1:]), np.int32)
        return lineage(ids, self._parents, self._codes)
