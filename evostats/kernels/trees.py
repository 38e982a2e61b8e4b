"""The tree that each generation's members span. Every node comes after its parent."""

import numpy as np

from evostats.kernels.blocks import Array
from evostats.kernels.compile import kernel
from evostats.kernels.pedigrees import UNKNOWN

# The columns of an indexed tree. A node's descendants have the places from its own to its end.
_PARENT, _JUMP, _DEPTH, _PLACE, _END, _ROOT = 0, 1, 2, 3, 4, 5


@kernel
def clade_sizes(parents: Array, weights: Array) -> Array:
    """Sum the weights of each node and its descendants."""
    sizes = weights.astype(np.int32)
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0:
            sizes[parents[node]] += sizes[node]
    return sizes


@kernel
def indexed(parents: Array) -> Array:
    """Prepare a forest for finding common ancestors, by Myers's (1983) jump pointers."""
    sizes = clade_sizes(parents, np.ones(len(parents), np.bool_))
    tree, placed = np.empty((len(parents), 6), np.int32), 0
    for node in range(len(parents)):
        parent = tree[node, _PARENT] = parents[node]
        if parent < 0:
            tree[node, _JUMP], tree[node, _DEPTH], tree[node, _ROOT] = node, 0, node
            tree[node, _PLACE] = placed
            placed += sizes[node]
        else:
            jump = tree[parent, _JUMP]
            further = tree[jump, _JUMP]
            is_even = tree[parent, _DEPTH] + tree[further, _DEPTH] == 2 * tree[jump, _DEPTH]
            tree[node, _JUMP] = further if is_even else parent
            tree[node, _DEPTH], tree[node, _ROOT] = tree[parent, _DEPTH] + 1, tree[parent, _ROOT]
            tree[node, _PLACE] = tree[parent, _END]
            tree[parent, _END] += sizes[node]
        tree[node, _END] = tree[node, _PLACE] + 1
    return tree


@kernel
def _common_ancestor(tree: Array, first: int, second: int) -> int:
    """Find the latest common ancestor of two nodes in the order of their places, or -1."""
    if tree[first, _ROOT] != tree[second, _ROOT]:
        return -1
    node, place = second, tree[first, _PLACE]
    while tree[node, _PLACE] > place:
        jump = tree[node, _JUMP]
        node = jump if tree[jump, _PLACE] > place else tree[node, _PARENT]
    return node


@kernel
def common_ancestors(tree: Array, starts: Array, members: Array) -> Array:
    """Find the latest common ancestor of each generation's members, or -1."""
    ancestors = np.full(len(starts) - 1, -1, np.int32)
    for generation in range(len(starts) - 1):
        first = last = -1
        for node in range(starts[generation], starts[generation + 1]):
            if members[node]:
                first = node if first < 0 or tree[node, _PLACE] < tree[first, _PLACE] else first
                last = node if last < 0 or tree[node, _PLACE] > tree[last, _PLACE] else last
        if first >= 0:
            ancestors[generation] = _common_ancestor(tree, first, last)
    return ancestors


@kernel
def shapes(tree: Array, nodes: Array, starts: Array, members: Array) -> Array:
    """Return each generation's diversity, mean pairwise distance and Sackin index.

    `nodes` gives each row's node. What depends on an unknown parent is NaN.
    """
    found = np.full((3, len(starts) - 1), np.nan)
    room = np.max(starts[1:] - starts[:-1]) + 1
    keys, depths, joints = np.empty(room, np.int64), np.empty(room), np.empty(room)
    stack = np.empty((room, 4))
    for generation in range(len(starts) - 1):
        count = 0
        for row in range(starts[generation], starts[generation + 1]):
            if members[row]:
                keys[count] = np.int64(tree[nodes[row], _PLACE]) << 32 | nodes[row]
                count += 1
        keys[:count].sort()
        size, previous, roots, spanned, complete = 0, -1, 0, 0.0, True
        for key in keys[:count]:
            node = key & 0xFFFFFFFF
            if node == previous:
                continue
            ancestor = _common_ancestor(tree, previous, node) if size else -1
            depths[size] = tree[node, _DEPTH]
            joints[size] = tree[ancestor, _DEPTH] if ancestor >= 0 else -1
            if ancestor < 0:
                roots += 1
                complete = complete and tree[tree[node, _ROOT], _PARENT] != UNKNOWN
            spanned += depths[size] - joints[size]
            size, previous = size + 1, node
        if not size or (roots > 1 and not complete):
            continue
        joints[size] = -1
        pairs, distance, branchings, low = 0.0, 0.0, 0.0, 0
        for high in range(1, size + 1):
            if joints[high] < 0:
                own = _within_tree(depths[low:high], joints[low : high + 1], stack, roots > 1)
                pairs += (high - low) * (high - low - 1) / 2
                distance, branchings, low = distance + own[0], branchings + own[1], high
        found[0, generation] = spanned - 1 if complete else np.nan
        found[1, generation], found[2, generation] = distance / pairs, size + branchings
    return found


@kernel
def _within_tree(depths: Array, joints: Array, stack: Array, with_top: bool) -> tuple[float, float]:
    """Sum the distances of all pairs, and the branchings above each member.

    The members are in the order of their places. ``joints[i]`` is the depth at which member i
    parts from the one before. The stack holds the open nodes on the way down to the latest.
    """
    depth, first, children, is_member = 0, 1, 2, 3
    size, height, distance, branchings = len(depths), 0, 0.0, 0.0
    for i in range(size + 1):
        while height and stack[height - 1, depth] > joints[i]:
            height -= 1
            below = i - stack[height, first]
            above = max(joints[i], stack[height - 1, depth] if height else -1)
            distance += (stack[height, depth] - above) * below * (size - below)
            if stack[height, children] > 1 and (above >= 0 or with_top):
                branchings += below - stack[height, is_member]
            if height and stack[height - 1, depth] == above:
                stack[height - 1, children] += 1
            elif above >= 0:
                stack[height, depth], stack[height, children] = above, 1
                stack[height, is_member] = 0
                height += 1
        if i < size:
            stack[height, depth], stack[height, first] = depths[i], i
            stack[height, children], stack[height, is_member] = 0, 1
            height += 1
    return distance, branchings
