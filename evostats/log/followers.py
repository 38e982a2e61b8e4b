"""Settings that merely follow another factor, such as each algorithm's own parameters."""

from collections.abc import Hashable, Mapping, Sequence

from evostats.log.roles import USUAL_GROUPS

# These are dimensions even where they follow another factor.
DESIGN = (*USUAL_GROUPS, "problem")


def followers(columns: Mapping[str, Sequence[Hashable]]) -> dict[str, tuple[str, ...]]:
    """Find the factors that other factors determine, and those, from each run's labels.

    As dimensions, they would only add cells that no run can fill. A factor with one level adds
    none, and stays. Of two that determine each other, the first stays.
    """
    design = tuple(name for name in columns if name in DESIGN)
    found: dict[str, tuple[str, ...]] = {}
    for name in reversed([name for name in columns if name not in design]):
        if len(set(columns[name])) == 1:
            continue
        others = [other for other in (*design, *columns) if other != name and other not in found]
        for leaders in (*((other,) for other in others), design):
            if _determine([columns[leader] for leader in leaders], columns[name]):
                found[name] = leaders
                break
    for name in found:
        while found[name][0] in found:  # its leader follows another
            found[name] = found[found[name][0]]
    return dict(reversed(found.items()))


def _determine(leaders: Sequence[Sequence[Hashable]], labels: Sequence[Hashable]) -> bool:
    cells = set(zip(*leaders, strict=True))
    return len(cells) == len(set(zip(*leaders, labels, strict=True)))
