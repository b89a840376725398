"""Which package may import which. docs/architecture.md explains the layers."""

import ast
import sys
from functools import cache
from graphlib import TopologicalSorter

from tests.support import CHECKOUT

PACKAGE = CHECKOUT / "ai_context"
# From the bottom up. A package may import any lower layer, and sideways only what it lists.
LAYERS = [
    {"errors": "", "util": "errors", "model": "errors util"},
    {"home": "", "projects": "home"},
    {"store": "", "search": "", "patch": "", "hosts": "patch", "llm": "hosts"},
    {"db": ""},
    dict.fromkeys("access connect conversations facts history journal rules skills".split(), ""),
    {"capture": "", "learning": "", "recall": "", "review": ""},
    {"doctor": "", "upkeep": "doctor"},
    {"hub": ""},
]
# A door imports only these, and what it lists. Types of features may be named in annotations.
OPEN_TO_DOORS = {"errors", "util", "model", "hosts", "hub"}
DOORS = {
    "hooks": "",
    "mcp": "",
    "server": "mcp",
    "cli": "hooks mcp server",
    "__main__": "cli hooks",
}
# `hook tool` must be able to end before `Hub` has even loaded.
SHORTCUTS = [
    ("hooks.payload", "home.settings"),
    ("hooks.quick", "conversations.errors"),
    ("hooks.quick", "conversations.stopping"),
    ("hooks.quick", "home.settings"),
    ("hooks.quick", "recall.watchlist"),
]
CLOSED_TO_DOORS = {"store", "search", "db"}
# Each of these loads one of a list of modules by its name.
LOADING_BY_NAME = {"__init__", "hosts.__init__", "cli.command_table"}


@cache
def modules():
    paths = sorted(PACKAGE.rglob("*.py"))
    names = (".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in paths)
    return {name: ast.parse(path.read_bytes()) for name, path in zip(names, paths, strict=True)}


def imported(tree, *, for_types=True):
    """The dotted names that a module imports, at its top or inside a function."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif for_types or getattr(getattr(node, "test", None), "id", "") != "TYPE_CHECKING":
            yield from imported(node, for_types=for_types)


def own_imports(module, **options):
    """The modules of ours that one of them imports."""
    for name in imported(modules()[module], **options):
        if name.startswith("ai_context.") and name != "ai_context.__version__":
            name = name.removeprefix("ai_context.")
            parent = name.rpartition(".")[0]
            candidates = (name, f"{name}.__init__", parent, f"{parent}.__init__")
            yield next(candidate for candidate in candidates if candidate in modules())


def package_of(module):
    return module.partition(".")[0]


def allowed_for(package):
    if package in DOORS:
        return {package, *OPEN_TO_DOORS, *DOORS[package].split()}
    lower = set()
    for layer in LAYERS:
        if package in layer:
            return {package, *lower, *layer[package].split()}
        lower.update(layer)
    raise AssertionError(f"{package} is in no layer")


def test_only_the_standard_library_is_imported():
    tops = {package_of(name) for tree in modules().values() for name in imported(tree)}
    assert tops - sys.stdlib_module_names == {"ai_context"}


def test_only_the_entry_points_are_loose_at_the_top():
    loose = {module for module in modules() if "." not in module}
    assert loose == {"__init__", "__main__", "errors", "hub"}


def test_imports_point_down_and_doors_go_through_the_hub():
    wrong = [
        (module, used)
        for module in modules().keys() - {"__init__"}
        for used in own_imports(module, for_types=package_of(module) not in DOORS)
        if package_of(used) not in allowed_for(package_of(module))
    ]
    assert sorted(wrong) == SHORTCUTS


def test_doors_do_not_even_name_the_store_the_index_or_the_database():
    doors = [module for module in modules() if package_of(module) in DOORS]
    assert {package_of(used) for door in doors for used in own_imports(door)}.isdisjoint(
        CLOSED_TO_DOORS
    )


def test_no_modules_form_a_cycle():
    graph = {module: set(own_imports(module)) for module in modules()}
    assert set(TopologicalSorter(graph).static_order()) == set(modules())


def test_no_import_hides_from_these_tests():
    hiding = {
        module
        for module, tree in modules().items()
        for node in ast.walk(tree)
        if getattr(node, "id", getattr(node, "attr", "")) in ("__import__", "import_module")
    }
    assert hiding == LOADING_BY_NAME
