"""Following DEAP's individuals through a toolbox's operators, by a tag that each one carries."""

import functools
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from evostats.io.recording.descent import Descent

_TAG = "evostats_birth"
# An id that no birth gets, for a parent that the toolbox did not show.
_UNLOGGED = 2**53
_NAMES = {"mate": "crossover", "mutate": "mutation", "mate+mutate": "both"}


@dataclass(eq=False)
class _Birth:
    """Where an individual comes from. It has an id, and a run, once it is recorded."""

    # Each parent as its run and its id.
    parents: tuple[tuple[str, int], ...]
    operators: tuple[str, ...] = ()
    # The fitness when it was recorded, or of the one that it is a clone of.
    values: tuple[float, ...] = ()
    run: str = ""
    id: int = _UNLOGGED

    def __deepcopy__(self, memo: Any) -> "_Birth":
        return self.of_child()

    def of_child(self) -> "_Birth":
        """Return the birth of a clone, which only a recorded individual can be the parent of."""
        return _Birth(((self.run, self.id),), (), self.values) if self.run else self


def _birth_of_child(individual: Any) -> _Birth:
    tag: _Birth = getattr(individual, _TAG, None) or _Birth((("", _UNLOGGED),))
    return tag.of_child()


class _Operator:
    """Stands for a toolbox's operator, and tags what it returns."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.__name__, self._function = name, function

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        given = [each for each in arguments if hasattr(each, "fitness")]
        births = [_birth_of_child(each) for each in given]
        returned = self._function(*arguments, **options)
        several = isinstance(returned, tuple | list) and not hasattr(returned, "fitness")
        # An operator that works in place may return nothing.
        children = given if returned is None else returned if several else [returned]
        for i, child in enumerate(children if given else ()):
            own = _birth_of_child(child) if hasattr(child, _TAG) else births[i % len(births)]
            parents = dict.fromkeys(parent for each in (own, *births) for parent in each.parents)
            operators = dict.fromkeys((*own.operators, self.__name__))
            setattr(child, _TAG, _Birth(tuple(parents), tuple(operators)))
        return returned


class Births:
    """Numbers the births of one run. The toolbox's operators are wrapped once for all runs."""

    def __init__(self, toolbox: Any, names: Sequence[str] | None) -> None:
        self._run, self._count = uuid.uuid4().hex, 0
        if names is None:
            names = [name for name in vars(toolbox) if name.startswith(("mate", "mutate"))]
        if not names or not all(hasattr(toolbox, name) for name in names):
            raise ValueError(
                "lineage= follows the toolbox's mate and mutate, so register them first. List "
                'operators of other names: lineage=["cross", "shrink"].'
            )
        for name in names:
            function = getattr(toolbox, name)
            if not (isinstance(function, functools.partial) and type(function.func) is _Operator):
                toolbox.register(name, _Operator(name, function))

    def dropped(self, offspring: Sequence[Any], population: Sequence[Any]) -> list[Any]:
        """List the offspring of which the population holds neither the object nor a clone."""
        kept = {id(getattr(member, _TAG, member)) for member in population}
        return [child for child in offspring if id(getattr(child, _TAG, child)) not in kept]

    def descent(self, members: Sequence[Any]) -> Descent:
        """Give the newly born their ids. The first population are the founders."""
        is_first = self._count == 0
        for member in members:
            if getattr(getattr(member, _TAG, None), "run", "") != self._run:
                self._number(member, _Birth(()) if is_first else _birth_of_child(member))
        births: list[_Birth] = [getattr(member, _TAG) for member in members]
        parents = [[i if run == self._run else _UNLOGGED for run, i in b.parents] for b in births]
        return Descent([birth.id for birth in births], parents, list(map(_operator_of, births)))

    def _number(self, member: Any, birth: _Birth) -> None:
        if birth.parents and not birth.operators and birth.values != member.fitness.values:
            birth.operators = ("other",)
        birth.run, birth.id, birth.values = self._run, self._count, member.fitness.values
        self._count += 1
        setattr(member, _TAG, birth)


def _operator_of(birth: _Birth) -> str:
    name = "+".join(birth.operators) or ("copy" if birth.parents else "")
    return _NAMES.get(name, name)
