"""What every AI tool's file provides."""

import os
from typing import NamedTuple


def home(*parts: str) -> str:
    return os.path.join(os.path.expanduser("~"), *parts)


def moved(variable: str, default: str) -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get(variable) or default))


class Rules(NamedTuple):
    """A file of instructions that the tool always reads."""

    path: str
    front_matter: str = ""


class Host:
    name: str

    def folder(self) -> str:
        """Its settings' folder, which exists if the tool is installed."""
        raise NotImplementedError

    def global_rules(self) -> Rules | None:
        return None

    def project_rules(self, top: str) -> Rules | None:
        return None
