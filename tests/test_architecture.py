import ast
import sys
from graphlib import TopologicalSorter

from tests.support import CHECKOUT

FLOORS = [
    "errors files times fact names redact log config repository projects program plan"
    " purged front_matter layout",
    "store search hosts skills endpoints",
    "view session changes conflicts refs fact_json meaning finding journal relations hub embedding",
    "history",
    "scope context deploy upkeep importing capture review",
    "hooks mcp doctor server",
    "cli __main__",
]
FLOOR_OF = {room: floor for floor, rooms in enumerate(FLOORS) for room in rooms.split()}
PACKAGE = CHECKOUT / "ai_context"


def imports():
    """For each module, the dotted names that it imports anywhere in its code."""
    for path in PACKAGE.rglob("*.py"):
        names = set()
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update(f"{node.module}.{alias.name}" for alias in node.names)
        yield path.relative_to(PACKAGE).with_suffix("").parts, names


def test_only_the_standard_library_is_imported():
    tops = {name.split(".")[0] for _, names in imports() for name in names}
    assert tops - sys.stdlib_module_names == {"ai_context"}


def test_imports_point_down_and_form_no_cycle():
    uses = {}
    for (room, *_), names in imports():
        if room != "__init__":
            used = {name.split(".")[1] for name in names if name.startswith("ai_context.")}
            uses.setdefault(room, set()).update(used - {room, "__version__"})
    assert {(a, b) for a in uses for b in uses[a] if FLOOR_OF[b] > FLOOR_OF[a]} == set()
    assert "search" not in uses["store"] and "store" not in uses["search"]
    assert set(TopologicalSorter(uses).static_order()) == set(FLOOR_OF)
