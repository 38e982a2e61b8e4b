"""The package declares what it imports, and has one version."""

import ast
import importlib.metadata
import re
import sys
import tomllib
from pathlib import Path

import pytest

import evostats
from evostats import kernels

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def normalised(requirement):
    return re.match(r"[\w-]+", requirement)[0].lower().replace("_", "-")


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_import_is_a_dependency_or_an_extra_for_users():
    extras = PROJECT["optional-dependencies"]
    declared = {*map(normalised, PROJECT["dependencies"] + extras["dask"] + extras["tune"])}
    modules = {name for path in (ROOT / "evostats").rglob("*.py") for name in imported_by(path)}
    modules -= {*sys.stdlib_module_names, "evostats"}
    providers = importlib.metadata.packages_distributions()
    assert {"numpy", "joblib"} <= modules
    assert not {m for m in modules if declared.isdisjoint(map(normalised, providers.get(m, [m])))}


def test_every_dependency_has_a_minimum():
    assert [name for name in PROJECT["dependencies"] if ">=" not in name] == []


def test_the_version_is_the_installed_one():
    assert evostats.__version__ == importlib.metadata.version("evostats")


def test_an_unknown_kernel_module_is_an_attribute_error():
    with pytest.raises(AttributeError, match=r"'evostats\.kernels' has no attribute 'absent'"):
        kernels.absent  # noqa: B018
