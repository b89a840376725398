"""One long-term memory, in plain files, shared by all your AI coding tools."""

# Do not import `typing` before `__main__` turns garbage collection off: it slows start-up.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ai_context.errors import HubError
    from ai_context.hub import Hub
    from ai_context.model.fact import Fact
    from ai_context.model.results import Hit

__version__ = "0.3.0"
__all__ = ["Fact", "Hit", "Hub", "HubError"]
_MODULE_OF = {"Fact": "model.fact", "Hit": "model.results", "Hub": "hub", "HubError": "errors"}


def __getattr__(name: str) -> object:
    """Load a public name on first use, because start-up is most of a command's cost."""
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
