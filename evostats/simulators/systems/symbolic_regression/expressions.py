"""Expression trees as text, and applying that text to new data."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evostats.parameters import as_numbers

FUNCTIONS = ("add", "sub", "mul", "div", "sin", "cos", "exp", "log", "sqrt")
BINARY, TERMINAL = 4, len(FUNCTIONS)
# Division is written div(a, b), as a reminder that it is protected.
_TEMPLATES = ("({} + {})", "({} - {})", "({} * {})", "div({}, {})")
_INFIX = (ast.Add, ast.Sub, ast.Mult)


def as_columns(x: ArrayLike) -> NDArray[np.float64]:
    """Return the inputs with one row per variable."""
    points = as_numbers("x", x)
    if points.ndim not in (1, 2) or not points.size:
        raise ValueError(
            f"x needs one value or one row per point, but has the shape {points.shape}."
        )
    return np.ascontiguousarray(points.reshape(len(points), -1).T)


def variable_names(count: int) -> list[str]:
    """Name a single variable x, and several x0, x1 and so on."""
    return ["x"] if count == 1 else [f"x{k}" for k in range(count)]


def to_text(tree: NDArray[np.int32], terminals: Sequence[str]) -> str:
    """Write a tree as a Python expression."""
    stack = []
    for node in reversed(tree.tolist()):
        if node >= TERMINAL:
            stack.append(terminals[node - TERMINAL])
        elif node < BINARY:
            left, right = stack.pop(), stack.pop()
            if FUNCTIONS[node] == "div":
                left, right = _bare(left), _bare(right)
            stack.append(_TEMPLATES[node].format(left, right))
        else:
            stack.append(f"{FUNCTIONS[node]}({_bare(stack.pop())})")
    return _bare(stack.pop())


def _bare(text: str) -> str:
    return text[1:-1] if text[0] == "(" else text


def predict(expression: Any, x: ArrayLike) -> NDArray[np.float64]:
    """Apply an expression that `symbolic_regression` logged to new points.

    Parameters
    ----------
    expression : str or DataArray
        One expression. It is parsed, never executed.
    x : array
        One value, or one row of values, per point.

    Returns
    -------
    ndarray
        Its value at each point, with the operators protected as they were in the search.

    Examples
    --------
    >>> from evostats.simulators import predict
    >>> predict("div(6.0, x) + -1.0", [0, 2, 3]).tolist()
    [0.0, 2.0, 1.0]
    """
    from evostats.simulators.systems.symbolic_regression import trees

    columns, texts = as_columns(x), np.asarray(expression)
    if texts.size != 1:
        raise ValueError(
            "predict takes one expression, as log.expression.isel(run=0, generation=-1)."
        )
    text, names = str(texts.item()), variable_names(len(columns))
    constants: list[float] = []

    def prefix(node: ast.expr) -> list[int]:
        match node:
            case ast.BinOp(left, operator, right) if type(operator) in _INFIX:
                return [_INFIX.index(type(operator)), *prefix(left), *prefix(right)]
            case ast.Call(ast.Name(name), arguments, []) if name in FUNCTIONS:
                if len(arguments) == (2 if name in FUNCTIONS[:BINARY] else 1):
                    return [FUNCTIONS.index(name), *(n for a in arguments for n in prefix(a))]
            case ast.Name(name) if name in names:
                return [TERMINAL + names.index(name)]
            case ast.Constant(int() | float()) | ast.UnaryOp(
                ast.USub(), ast.Constant(int() | float())
            ):
                constants.append(ast.literal_eval(node))
                return [TERMINAL + len(names) + len(constants) - 1]
        raise ValueError(
            f"Cannot evaluate {ast.unparse(node)!r}. An expression holds numbers, +, -, *, "
            f"{', '.join(FUNCTIONS[3:])} and, for this x, the variables {', '.join(names)}."
        )

    try:
        tree = np.array(prefix(ast.parse(text.strip(), mode="eval").body), np.int32)
    except SyntaxError:
        raise ValueError(f"expression={text!r} is not a formula.") from None
    stack = np.empty((trees.depth_of(tree) + 1, columns.shape[1]))
    return trees.evaluate(tree, columns, 0, np.array(constants, float), stack).copy()
