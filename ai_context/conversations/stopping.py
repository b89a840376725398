"""Whether a tool call breaks a rule, now or in a past conversation."""

import os
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ai_context.conversations import commands
from ai_context.model import stops
from ai_context.util import files, globs, shell

if TYPE_CHECKING:  # the quick check of the hooks loads this module
    from ai_context.conversations.steps import Step
    from ai_context.model.fact import Fact

_LONGEST_LINE = 100_000  # characters that are read


class Act(NamedTuple):
    """One command of a call, or one file that it edits."""

    folder: str
    command: shell.Command | None = None
    file: str = ""

    def runs(self, named: Sequence[str]) -> list[str]:
        return [one for one in named if self.command and stops.names(one, self.command)]

    def edits(self, patterns: Sequence[str], top: str = "") -> bool:
        """Return whether its file matches a glob: from a checkout's top, or else from anywhere."""
        path = self.file and files.relative_to(self.file, top)
        if not (path and patterns) or (top and os.path.isabs(path)):
            return False
        parts = path.split("/")
        paths = ("/".join(parts[at:]) for at in range(1 if top else len(parts)))
        return any(globs.matches(list(map(os.path.expanduser, patterns)), one) for one in paths)


def acts_of(line: str, edited: Sequence[str], folder: str) -> list[Act]:
    acts = [_edit(folder, name) for name in edited]
    for command in shell.read(line[:_LONGEST_LINE]):
        here = os.path.normpath(os.path.join(folder, *map(os.path.expanduser, command.folders)))
        acts += [_edit(here, name) for name in commands.edited(command, here)]
        acts.append(Act(here, command))
    return acts


def _edit(folder: str, name: str) -> Act:
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(name)))
    return Act(os.path.dirname(path), file=path)


def breaks(rule: "Fact", acts: Sequence[Act], top: str, passed: Collection[str]) -> bool:
    """Return whether acts in one checkout break a rule. `passed` did so since the last edit."""
    for act in acts:
        if act.runs(rule.unless):
            return False
        if act.runs(rule.stops) or act.edits(rule.stop_paths, top):
            return not any(one in passed for one in rule.unless)
    return False


def replay(rule: "Fact", steps: Sequence["Step"]) -> list["Step"]:
    top = os.path.abspath(os.sep + "checkout")  # the archive's paths start at the checkout's top
    broken = []
    passed: set[str] = set()
    for step in steps:
        acts = acts_of(step.command, [step.file] if step.file else [], top)
        if breaks(rule, acts, top, passed):
            broken.append(step)
        for act in acts:
            if act.file.startswith(top):
                passed.clear()
            elif step.failure is None:
                passed.update(act.runs(rule.unless))
    return broken
