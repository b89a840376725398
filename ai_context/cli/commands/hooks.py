"""The commands that tools call, with their payload on standard input."""

from ai_context.cli.command import Args, Command, Reply, arg, command
from ai_context.hooks.run import run as run_hook
from ai_context.hosts.base import BEFORE, COMPACT, PROMPT, START, STOP, SUBAGENT, TOOL
from ai_context.hub import Hub


def _command(hook: str) -> Command:
    def run(hub: Hub, args: Args) -> Reply:
        run_hook(hub, hook, args.tool.lower())
        return Reply(None, "")

    tool = arg("--tool", "the tool that calls (default claude)", default="claude", metavar="HOST")
    return command(f"hook {hook} --tool codex", tool)(run)


hook_start, hook_prompt, hook_before, hook_tool, hook_subagent, hook_compact, hook_stop = map(
    _command, (START, PROMPT, BEFORE, TOOL, SUBAGENT, COMPACT, STOP)
)
