"""Expression trees in prefix order: growing, crossing, mutating, evaluating. Loads Numba.

A node below `TERMINAL` is a function, in the order of `expressions.FUNCTIONS`. From there on come
the variables, then the constants. A forest is its trees end to end, and where each one starts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evostats.kernels.compile import kernel
from evostats.simulators.systems.symbolic_regression.expressions import BINARY, TERMINAL

Tree = NDArray[np.int32]
Forest = tuple[Tree, NDArray[np.int64]]

_MUTATION_DEPTH = 4
# Points evaluated at a time, few enough for the stack to stay in the processor's cache.
_BLOCK = 256


class Primitives(NamedTuple):
    """What a tree may be built of."""

    functions: Tree
    variables: int
    constants: int


@kernel
def _arity(node: int) -> int:
    return 2 if node < BINARY else 1 if node < TERMINAL else 0


@kernel
def random_tree(rng: np.random.Generator, primitives: Primitives, depth: int, full: bool) -> Tree:
    """Grow a tree to this depth: on every branch if ``full``, else at most."""
    functions, variables, constants = primitives
    kinds = variables + (constants > 0)  # all the constants count as one kind of terminal
    tree = np.empty(2 ** (depth + 1), np.int32)
    open_depths = np.zeros(depth + 2, np.int64)
    size, waiting = 0, 1
    while waiting:
        waiting -= 1
        node_depth = open_depths[waiting]
        low = len(functions) if node_depth == depth else 0
        high = len(functions) + (0 if node_depth < depth and (full or node_depth == 0) else kinds)
        choice = low + int(rng.random() * (high - low)) - len(functions)
        if choice == variables:
            choice += int(rng.random() * constants)
        tree[size] = functions[choice] if choice < 0 else TERMINAL + choice
        for _ in range(_arity(tree[size])):
            open_depths[waiting] = node_depth + 1
            waiting += 1
        size += 1
    return tree[:size]


@kernel
def depth_of(tree: Tree) -> int:
    """Count the edges on the longest path from the root."""
    depths, top = np.empty(len(tree), np.int64), 0
    for i in range(len(tree) - 1, -1, -1):
        depth = 0
        for _ in range(_arity(tree[i])):
            top -= 1
            depth = max(depth, depths[top] + 1)
        depths[top] = depth
        top += 1
    return int(depths[0])


@kernel
def _subtree(tree: Tree, spin: float) -> tuple[int, int]:
    """Pick a subtree's span. As in Koza, functions share 90% of the chance and leaves the rest."""
    inner = 0
    for node in tree:
        inner += node < TERMINAL
    share = 0.9 if inner else 0.0
    function = spin < share
    quantile = spin / share if function else (spin - share) / (1 - share)
    count = inner if function else len(tree) - inner
    start, skip = -1, min(int(quantile * count), count - 1)
    while skip >= 0:
        start += 1
        skip -= (tree[start] < TERMINAL) == function
    end, waiting = start, 1
    while waiting:
        waiting += _arity(tree[end]) - 1
        end += 1
    return start, end


@kernel
def _graft(tree: Tree, spin: float, branch: Tree, max_depth: int) -> Tree:
    """Put the branch in place of a subtree, unless the tree would grow too deep."""
    start, end = _subtree(tree, spin)
    child = np.concatenate((tree[:start], branch, tree[end:]))
    return child if depth_of(child) <= max_depth else tree


@kernel
def subtree_crossover(rng: np.random.Generator, mother: Tree, father: Tree, max_depth: int) -> Tree:
    """Draw a subtree of the father, then the subtree of the mother that it replaces."""
    start, end = _subtree(father, rng.random())
    return _graft(mother, rng.random(), father[start:end], max_depth)


@kernel
def subtree_mutation(
    rng: np.random.Generator, tree: Tree, primitives: Primitives, max_depth: int
) -> Tree:
    """Replace a subtree by a random tree."""
    depth = int(rng.random() * (_MUTATION_DEPTH + 1))
    branch = random_tree(rng, primitives, depth, depth == 0)
    return _graft(tree, rng.random(), branch, max_depth)


@kernel
def _append(nodes: Tree, starts: NDArray[np.int64], i: int, tree: Tree) -> Tree:
    starts[i + 1] = starts[i] + len(tree)
    if starts[i + 1] > len(nodes):
        nodes = np.concatenate((nodes, nodes, tree))
    for k in range(len(tree)):
        nodes[starts[i] + k] = tree[k]
    return nodes


@kernel
def plant(rng: np.random.Generator, primitives: Primitives, count: int, max_depth: int) -> Forest:
    """Make a first population by ramped half-and-half, with depths from 2 to 6."""
    nodes, starts = np.empty(count, np.int32), np.zeros(count + 1, np.int64)
    for i in range(count):
        tree = random_tree(rng, primitives, min(2 + i // 2 % 5, max_depth), i % 2 == 0)
        nodes = _append(nodes, starts, i, tree)
    return nodes, starts


@kernel
def breed(
    rng: np.random.Generator,
    forest: Forest,
    couples: NDArray[np.intp],
    primitives: Primitives,
    crossover: float,
    mutation: float,
    max_depth: int,
) -> tuple[Forest, NDArray[np.bool_], NDArray[np.bool_]]:
    """Make one child of each couple, and tell which were crossed and which mutated."""
    crossed, mutated = np.zeros(len(couples), np.bool_), np.zeros(len(couples), np.bool_)
    old, bounds = forest
    nodes, starts = np.empty(len(old), np.int32), np.zeros(len(couples) + 1, np.int64)
    for i in range(len(couples)):
        mother, father = couples[i, 0], couples[i, 1]
        child = old[bounds[mother] : bounds[mother + 1]]
        crossed[i] = rng.random() < crossover
        if crossed[i]:
            child = subtree_crossover(
                rng, child, old[bounds[father] : bounds[father + 1]], max_depth
            )
        mutated[i] = rng.random() < mutation
        if mutated[i]:
            child = subtree_mutation(rng, child, primitives, max_depth)
        nodes = _append(nodes, starts, i, child)
    return (nodes, starts), crossed, mutated


@kernel
def evaluate(
    tree: Tree,
    columns: NDArray[np.float64],
    first: int,
    constants: NDArray[np.float64],
    stack: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return the tree's values at the points from ``first`` on, as many as ``stack`` is wide.

    ``columns`` has a row per variable, and ``stack`` a row for each level of the tree.
    """
    count, top = min(stack.shape[1], columns.shape[1] - first), -1
    for i in range(len(tree) - 1, -1, -1):
        node = tree[i]
        top += 1 - _arity(node)
        out = stack[top]
        if node >= TERMINAL + len(columns):
            constant = constants[node - TERMINAL - len(columns)]
            for k in range(count):
                out[k] = constant
        elif node >= TERMINAL:
            column = columns[node - TERMINAL, first:]
            for k in range(count):
                out[k] = column[k]
        elif node < BINARY:
            left = stack[top + 1]
            for k in range(count):
                out[k] = _binary(node, left[k], out[k])
        else:
            for k in range(count):
                out[k] = _unary(node, out[k])
    return stack[0, :count]


@kernel
def _binary(node: int, a: float, b: float) -> float:
    if node < 2:
        return a + b if node == 0 else a - b
    if node == 2:
        return a * b
    return a / b if abs(b) > 1e-9 else 1.0


@kernel
def _unary(node: int, a: float) -> float:
    if node < 6:
        return float(np.sin(a) if node == 4 else np.cos(a))
    if node == 6:
        return float(np.exp(min(a, 50.0)))
    if node == 7:
        return float(np.log(abs(a))) if abs(a) > 1e-9 else 0.0
    return float(np.sqrt(abs(a)))


@kernel
def mean_errors(
    forest: Forest,
    columns: NDArray[np.float64],
    y: NDArray[np.float64],
    constants: NDArray[np.float64],
    squared: bool,
    max_depth: int,
) -> NDArray[np.float64]:
    """Return each tree's mean absolute or squared error; infinity where its values overflow."""
    nodes, starts = forest
    errors, stack = np.empty(len(starts) - 1), np.empty((max_depth + 1, _BLOCK))
    for i in range(len(errors)):
        total = 0.0
        for first in range(0, len(y), _BLOCK):
            values = evaluate(nodes[starts[i] : starts[i + 1]], columns, first, constants, stack)
            for k in range(len(values)):
                miss = abs(values[k] - y[first + k])
                total += miss * miss if squared else miss
        errors[i] = total / len(y) if total < np.inf else np.inf
    return errors
