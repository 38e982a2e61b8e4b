"""Small evolutions with known parents, and the same as plain dictionaries for brute force."""

import itertools
from dataclasses import dataclass, field

import numpy as np

import evostats


@dataclass
class History:
    populations: list = field(default_factory=list)
    parents: dict = field(default_factory=dict)
    fitness: dict = field(default_factory=dict)
    operator: dict = field(default_factory=dict)
    born: dict = field(default_factory=dict)


def history(seed, size=7, generations=9, most_parents=3):
    """Survivors, repeated members, any number of parents, and children of the newly born."""
    rng, made = np.random.default_rng(seed), History()
    ids = iter(rng.permutation(10_000).tolist())

    def birth(parents):
        new = next(ids)
        made.parents[new], made.born[new] = parents, len(made.populations)
        start = np.mean([made.fitness[p] for p in parents]) if parents else 0
        made.fitness[new] = float(np.round(start + rng.normal(), 1))
        made.operator[new] = str(rng.choice(["a", "b"])) if parents else ""
        return new

    made.populations.append([birth([]) for _ in range(size)])
    for _ in range(generations):
        before = made.populations[-1]
        members, young = rng.choice(before, rng.integers(0, 3)).tolist(), []
        for _ in range(rng.integers(2, size + 1)):
            pool = before + young if seed % 2 else before
            parents = rng.choice(pool, rng.integers(1, most_parents + 1)).tolist()
            # Mirrored pairs have a meaning of their own, and are tested apart.
            young.append(birth(sorted(parents)))
        made.populations.append(rng.permutation(members + young + young[: seed % 3]).tolist())
    return made


def log_of(*histories, sense="max", name=lambda i: i):
    def laid_out(entry):
        return [[[entry(own, i) for i in ids] for ids in own.populations] for own in histories]

    return evostats.from_arrays(
        laid_out(lambda own, i: own.fitness[i]),
        sense=sense,
        ids=laid_out(lambda own, i: name(i)),
        parents=laid_out(lambda own, i: [name(p) for p in own.parents[i]]),
        operator=laid_out(lambda own, i: own.operator[i]),
    )


def generational(fitness, picks, sense="max"):
    """A log of (run, generation, individual) values, and each child's parents by their places."""
    runs, generations, size = fitness.shape
    ids = np.broadcast_to(np.arange(generations * size).reshape(-1, size), fitness.shape)
    picks = picks.reshape(runs, generations - 1, size, -1)
    parents = np.full((*fitness.shape, picks.shape[-1]), -1)
    parents[:, 1:] = picks + ids[:, :-1, :1, None]
    return evostats.from_arrays(fitness, sense=sense, ids=ids, parents=parents)


def tournaments(rng, fitness, entrants):
    drawn = rng.integers(0, fitness.shape[-1], (*fitness.shape, entrants))
    winners = np.take_along_axis(fitness[..., None], drawn, -2).argmax(-1)
    return np.take_along_axis(drawn, winners[..., None], -1)[..., 0]


def evolved(seed, runs, generations, size, entrants, noise=1.0):
    """A normal trait under tournaments, whose sizes may be listed by generation."""
    rng = np.random.default_rng(seed)
    fitness, picks = [rng.normal(size=(runs, size))], []
    for own in np.broadcast_to(entrants, generations):
        picks.append(tournaments(rng, fitness[-1], own))
        inherited = np.take_along_axis(fitness[-1], picks[-1], -1)
        fitness.append(inherited + noise * rng.normal(size=(runs, size)))
    return generational(np.stack(fitness, 1), np.stack(picks, 1))


def first_line(made, i):
    return [i, *first_line(made, made.parents[i][0])] if made.parents[i] else [i]


def tree_metrics(made, generation):
    """Diversity, mean pairwise distance and Sackin's index, straight from their definitions."""
    lines = [first_line(made, i) for i in set(made.populations[generation])]
    nodes = set(itertools.chain(*lines))
    apart = [len(set(a) ^ set(b)) for a, b in itertools.combinations(lines, 2) if a[-1] == b[-1]]
    children = [made.parents[i][0] for i in nodes if made.parents[i]]
    shared = set.intersection(*map(set, lines))
    sackin = sum(
        1 + sum(children.count(i) > 1 and i not in shared for i in line[1:]) for line in lines
    )
    return [len(nodes) - 1, np.mean(apart) if apart else np.nan, sackin]
