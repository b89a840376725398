"""Every command: its name, where its code is, and what it does. Loaded only when it runs."""

from ai_context.cli.command import Command

EVERYDAY = "Everyday"
GROUPS = {
    EVERYDAY: {
        "enable": ("tools", "Connect your AI tools to the memory"),
        "remember": ("facts", "Store a fact"),
        "search": ("reading", "Find facts by their words, or by relevance with --ranked"),
        "conversations search": ("conversations", "Find what was said and done, in any tool"),
        "edit": ("facts", "Change a fact's wording, type, tags, paths or stops"),
        "forget": ("facts", "Move facts to the archive"),
        "undo": ("facts", "Take back the last change"),
        "review": ("review", "Go through new, unconfirmed, conflicting and outdated facts"),
        "context": ("reading", "Print the brief that an AI tool should read"),
        "given": ("reading", "Show what models were lately told here"),
        "serve": ("server", "Serve the web page, and MCP over HTTP"),
        "doctor": ("upkeep", "Check everything, and say how to mend what is wrong"),
    },
    "Facts": {
        "list": ("reading", "List the entities"),
        "show": ("reading", "Show an entity's facts, or one fact in full"),
        "move": ("facts", "Move facts to another project or entity"),
        "rename": ("facts", "Rename an entity, or merge two"),
        "share": ("facts", "Put facts into the repository, for your team"),
        "unforget": ("facts", "Bring a fact back from the archive"),
        "pin": ("facts", "Put a fact first in every brief"),
        "unpin": ("facts", "Take a pin off"),
        "relate": ("relations", "Link two entities"),
        "relations": ("relations", "Show an entity's links"),
        "remove-relation": ("relations", "Remove a link"),
        "journal write": ("conversations", "Add a note to the journal"),
        "journal search": ("conversations", "Search the journal"),
        "journal recent": ("conversations", "Show the latest notes"),
        "export": ("reading", "Print all facts as records that import reads back"),
    },
    "Conversations": {
        "conversations list": ("conversations", "List the latest conversations"),
        "conversations show": ("conversations", "Read a conversation, or around one turn"),
        "conversations forget": ("conversations", "Delete a conversation for good"),
    },
    "Tools and projects": {
        "disable": ("tools", "Take out all that enable put in"),
        "scan": ("sources", "List each tool's instructions, memories and skills"),
        "import": ("sources", "Copy rules, memories, skills or chats into the hub"),
        "capture": ("sources", "Keep what lasts from conversations"),
        "learn": ("learning", "Have a model learn from conversations"),
        "link": ("tools", "Give tools only the instruction block and the skills"),
        "adopt": ("tools", "Replace a tool's copy of a shared skill by a link"),
        "project init": ("tools", "Give this repository its own memory"),
        "project list": ("tools", "List the projects"),
        "project rename": ("facts", "Rename a project, or merge two"),
        "project ignore": ("tools", "Capture and inject nothing in this repository"),
        "project forget": ("tools", "Archive a project's facts, and delete the rest of it"),
        "skills list": ("sources", "List the shared skills"),
        "skills validate": ("sources", "Check each skill's front matter"),
        "skills index": ("sources", "Write skills/INDEX.md"),
    },
    "Called by tools": {
        "mcp": ("server", "Write MCP client settings to exports/mcp/"),
        "mcp serve": ("server", "Serve MCP on standard input and output"),
        "hook start": ("hooks", "Give a new conversation its brief"),
        "hook prompt": ("hooks", "Add the facts that bear on a prompt"),
        "hook before": ("hooks", "Deny, once, a call that a fact stops"),
        "hook tool": ("hooks", "Add the rules for a touched file, or the fix for an error"),
        "hook subagent": ("hooks", "Give a new sub-agent a short brief"),
        "hook compact": ("hooks", "Note a compaction, so that facts are given again"),
        "hook stop": ("hooks", "Capture the conversation, in the background"),
    },
    "History and other machines": {
        "snapshot": ("history", "Commit the memory to its git history"),
        "history": ("history", "List the snapshots"),
        "restore": ("history", "Go back to a snapshot, as a new commit"),
        "backup create": ("history", "Pack the hub into one archive"),
        "backup list": ("history", "List the backups"),
        "backup restore": ("history", "Go back to a backup"),
        "remote set": ("history", "Name a git remote to share the memory through"),
        "remote sync": ("history", "Merge with the remote, fact by fact"),
        "purge": ("history", "Remove every copy of a secret, history included"),
    },
    "Server": {
        "keys create": ("server", "Make a key for a remote agent"),
        "keys list": ("server", "List the keys, with their last use"),
        "keys revoke": ("server", "End a key at once"),
        "admin reset": ("server", "Set a new password for the web page"),
    },
    "Upkeep": {
        "init": ("upkeep", "Create the hub"),
        "sync": ("upkeep", "Merge the inbox into the Markdown"),
        "embed": ("upkeep", "Fetch the vectors that search by meaning lacks"),
        "expire": ("upkeep", "Archive facts whose TTL has passed"),
        "consolidate": ("upkeep", "Sum up past weeks, and archive unused findings"),
        "watch": ("upkeep", "Sync, consolidate and merge with the remote, in a loop"),
        "schedule": ("upkeep", "Have the system's scheduler do what watch does"),
        "config get": ("upkeep", "Show a setting, or all of them"),
        "config set": ("upkeep", "Change a setting"),
        "completion": ("completion", "Print a completion script for bash, zsh or fish"),
        "version": ("upkeep", "Print the version"),
    },
}
COMMANDS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
SHORT_FORMS = {
    "backup": "backup create",
    "skills": "skills list",
    "config": "config get",
    "journal": "journal recent",
    "conversations": "conversations list",
    "project": "project list",
    "keys": "keys list",
}


def load(name: str) -> Command:
    """Import the module of one command, and return the command."""
    module_name, _ = COMMANDS[name]
    function = name.replace(" ", "_").replace("-", "_")
    module = __import__(f"ai_context.cli.commands.{module_name}", fromlist=["__name__"])
    # A name such as `list` would hide a builtin, so its function ends in an underscore.
    found: Command = getattr(module, f"{function}_", None) or getattr(module, function)
    return found
