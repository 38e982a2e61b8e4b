"""Which examples a plain install cannot run.

That is read from an example's text, never from its failing, so a missing dependency is no skip.
"""

import ast

OPTIONAL_MODULES = {"dask", "sklearn", "cma", "deap", "niapy", "optuna", "pygad", "pymoo"}


def needs_more(source):
    """Tell whether code imports an optional module, calls tune, or passes chunks=."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.alias(name=module) | ast.ImportFrom(module=module):
                if module.partition(".")[0] in OPTIONAL_MODULES:
                    return True
            case ast.Call(ast.Name("tune") | ast.Attribute(attr="tune")) | ast.keyword("chunks"):
                return True
    return False
