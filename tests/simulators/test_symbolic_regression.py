import ast

import numpy as np
import pytest

from evostats.simulators import predict, symbolic_regression
from evostats.simulators.systems.symbolic_regression import trees
from evostats.simulators.systems.symbolic_regression.expressions import FUNCTIONS, TERMINAL, to_text
from tests.simulators.scripted import Scripted

PROTECTED = {
    "div": lambda a, b: np.where(np.abs(b) > 1e-9, a / np.where(b == 0, 1, b), 1),
    "exp": lambda a: np.exp(np.minimum(a, 50)),
    "log": lambda a: np.log(np.where(np.abs(a) > 1e-9, np.abs(a), 1)),
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "sin": np.sin,
    "cos": np.cos,
}
LEAVES = ["a", "b", "c", "d"]


def tree(words):
    return np.array([[*FUNCTIONS, *LEAVES].index(word) for word in words.split()], np.int32)


def depth(node):
    below = [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(node, "args", [])
    return max((1 + depth(child) for child in below), default=0)


def test_the_logged_error_is_that_of_the_logged_text():
    log = symbolic_regression(population=60, generations=15, runs=3, seed=1)
    x = np.linspace(-1, 1, 21)
    best = log.fitness.min("individual").values.ravel()
    for text, error in zip(log.expression.values.ravel(), best, strict=True):
        values = eval(text, PROTECTED | {"x": x})
        assert np.mean((values - (3 * x**4 - 3 * x + 1)) ** 2) == pytest.approx(error)
        np.testing.assert_allclose(predict(text, x), values, rtol=1e-6)


def test_own_data_with_several_variables_and_many_points():
    x = np.random.default_rng(0).normal(size=(3000, 3))
    y = x[:, 0] * x[:, 2] + np.sin(x[:, 1])
    log = symbolic_regression(
        x=x, y=y, functions=FUNCTIONS, error="mae", population=70, generations=3, seed=1
    )
    for text, errors in zip(log.expression.values[0], log.fitness.values[0], strict=True):
        values = eval(text, PROTECTED | {f"x{k}": x[:, k] for k in range(3)})
        assert np.abs(values - y).mean() == pytest.approx(errors.min())


@pytest.mark.parametrize("selection", ["proportionate", "tournament"])
def test_an_easy_target_is_solved_by_search(selection):
    log = symbolic_regression(
        x=np.linspace(-2, 2, 21),
        y=lambda x: x**4 + x**3 + x**2 + x,
        functions=("add", "sub", "mul"),
        constants=None,
        selection=selection,
        population=500,
        generations=30,
        runs=10,
        seed=1,
    )
    solved = log.fitness.min("individual") < 1e-20
    assert solved.any("generation").sum() >= 8
    assert solved[:, 0].sum() <= 3


def test_no_tree_passes_the_depth_limit():
    log = symbolic_regression(max_depth=3, selection="tournament", mutation=1, seed=1)
    assert log["size"].max() == 15
    assert max(depth(ast.parse(text).body[0].value) for text in log.expression.values[0]) == 3


def test_without_variation_no_new_tree_appears():
    errors = symbolic_regression(crossover=0, mutation=0, generations=2, seed=1).fitness.values[0]
    assert np.isin(errors[1:], errors[0]).all()


@pytest.mark.parametrize(
    ("spins", "limit", "child"),
    [
        ((0.5, 0.91), 9, "(c - d) + (b * a)"),
        ((0.99, 0.5), 9, "a + d"),
        ((0.0, 0.0), 9, "sin(c - d)"),
        ((0.0, 0.99), 4, "a + (b * sin(c - d))"),
        ((0.0, 0.99), 3, "a + (b * a)"),
    ],
)
def test_scripted_crossover(spins, limit, child):
    mother, father = tree("add a mul b a"), tree("sin sub c d")
    crossed = trees.subtree_crossover.py_func(Scripted(*spins), mother, father, limit)
    assert to_text(crossed, LEAVES) == child


def test_scripted_mutation(monkeypatch):
    monkeypatch.setattr(trees, "random_tree", trees.random_tree.py_func)
    primitives = trees.Primitives(tree("mul cos"), 2, 2)
    rng = Scripted(0.5, 0.1, 0.7, 0.3, 0.9, 0.9, 0.99)  # depth 2; mul, b, cos, constant, d; where
    mutant = trees.subtree_mutation.py_func(rng, tree("add a b"), primitives, 9)
    assert (to_text(mutant, LEAVES), rng.left) == ("a + (b * cos(d))", [])


def test_the_first_population_is_ramped_half_and_half():
    primitives = trees.Primitives(tree("add"), 1, 0)
    nodes, starts = trees.plant(np.random.default_rng(0), primitives, 100, 8)
    sizes = np.diff(starts)
    assert sizes[::2].tolist() == [7, 15, 31, 63, 127] * 10
    assert (sizes[1::2] <= sizes[::2]).all()
    assert sizes[1::2].sum() < sizes[::2].sum() / 2
    assert set(nodes[: starts[-1]]) == {0, TERMINAL}


def test_operators_are_protected():
    texts = ["div(3, x)", "log(x)", "log(x - 1)", "sqrt(x - 4)", "exp(x + 1000)"]
    assert [predict(text, [0]).item() for text in texts] == pytest.approx([1, 0, 0, 2, np.exp(50)])


def test_overflow_is_the_worst_error_and_not_a_missing_one():
    log = symbolic_regression(x=[1e200, 1.0], y=[0, 1], generations=2, seed=1)
    assert np.isinf(log.fitness).any()
    assert log.fitness.notnull().all()


@pytest.mark.parametrize("text", ["print(x)", "x1", "x ** 2", "sin(x, x)", "x +", ""])
def test_predict_refuses_other_text(text):
    with pytest.raises(ValueError, match=r"Cannot evaluate|not a formula"):
        predict(text, [1.0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"y": [1, 2]}, "x must hold"),
        ({"x": [1, 2, 3], "y": [1, 2]}, "3 points"),
        ({"x": [1, 2], "y": [1, np.nan]}, r"y has a missing .* \[1\]"),
        ({"x": np.ones((4, 2))}, "y must give"),
        ({"functions": []}, "functions"),
    ],
)
def test_bad_data_is_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        symbolic_regression(**keywords)
